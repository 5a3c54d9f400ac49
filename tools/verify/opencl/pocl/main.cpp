// heddle-pocl FOLDER
//
// Runs kernels on PoCL. A request is a line on stdin: a grid and a group of
// three numbers each, and build options. The source is FOLDER/kernel.cl, and the files 0, 1 and so
// on are its buffers, before and after. The answer on stdout is a byte, 0 for success.
//
// PoCL takes a second to load its library, and may crash or hang on a kernel. So the library is
// loaded once, and each request is served by a copy of this process.
#include <CL/cl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <iostream>
#include <source_location>
#include <sstream>
#include <string>
#include <vector>

#include "support/error.h"
#include "support/files.h"

namespace heddle {
namespace {

namespace fs = std::filesystem;

constexpr rlimit cpu_seconds{6, 6};
constexpr rlimit no_core{0, 0};

void check(cl_int error, std::source_location call = std::source_location::current()) {
  if (error != CL_SUCCESS) fail(Status::failure, "OpenCL error {} at line {}", error, call.line());
}

// A call that fails gives a null handle, which a checked call then refuses.
class Platform {
 public:
  Platform() {
    cl_platform_id platform = nullptr;
    check(clGetPlatformIDs(1, &platform, nullptr));
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device_, nullptr));
    context_ = clCreateContext(nullptr, 1, &device_, nullptr, nullptr, nullptr);
    build("kernel void load_library() {}", "");
  }

  void run(const std::string& request, const fs::path& folder) {
    std::istringstream words(request);
    std::array<size_t, 6> sizes{};
    for (size_t& size : sizes) words >> size;
    std::string options;
    std::getline(words, options);
    cl_kernel kernel = build(read_file(folder / "kernel.cl", SIZE_MAX), options);

    std::vector<std::string> contents;
    std::vector<cl_mem> buffers;
    for (cl_uint i = 0; fs::exists(folder / std::to_string(i)); ++i) {
      std::string& bytes = contents.emplace_back(read_file(folder / std::to_string(i), SIZE_MAX));
      buffers.push_back(
          clCreateBuffer(context_, CL_MEM_COPY_HOST_PTR, bytes.size(), bytes.data(), nullptr));
      check(clSetKernelArg(kernel, i, sizeof(cl_mem), static_cast<void*>(&buffers[i])));
    }
    cl_command_queue queue = clCreateCommandQueue(context_, device_, 0, nullptr);
    check(clEnqueueNDRangeKernel(queue, kernel, 3, nullptr, sizes.data(), &sizes[3], 0, nullptr,
                                 nullptr));
    for (size_t i = 0; i < buffers.size(); ++i) {
      check(clEnqueueReadBuffer(queue, buffers[i], CL_TRUE, 0, contents[i].size(),
                                contents[i].data(), 0, nullptr, nullptr));
      write_file(folder / std::to_string(i), contents[i]);
    }
  }

 private:
  cl_kernel build(const std::string& source, const std::string& options) {
    const char* text = source.c_str();
    cl_program program = clCreateProgramWithSource(context_, 1, &text, nullptr, nullptr);
    check(
        clBuildProgram(program, 1, &device_, ("-DREFERENCE " + options).c_str(), nullptr, nullptr));
    cl_kernel kernel = nullptr;
    check(clCreateKernelsInProgram(program, 1, &kernel, nullptr));
    return kernel;
  }

  cl_device_id device_ = nullptr;
  cl_context context_ = nullptr;
};

void serve(const fs::path& folder) {
  const fs::path cache = folder / "cache";
  setenv("OCL_ICD_VENDORS", "pocl.icd", 1);  // Looked for in OPENCL_VENDOR_PATH.
  setenv("POCL_CACHE_DIR", cache.c_str(), 1);
  setenv("POCL_DEVICES", "basic", 1);            // It starts no thread, which a copy would lack.
  setenv("POCL_WORK_GROUP_METHOD", "loops", 1);  // The quickest to compile.
  setrlimit(RLIMIT_CORE, &no_core);
  Platform platform;
  for (std::string request; std::getline(std::cin, request);) {
    const pid_t copy = fork();
    if (copy == 0) {
      setrlimit(RLIMIT_CPU, &cpu_seconds);
      dup2(STDERR_FILENO, STDOUT_FILENO);
      platform.run(request, folder);
      _exit(0);
    }
    int status = 1;
    if (copy > 0) waitpid(copy, &status, 0);
    for (const fs::directory_entry& entry : fs::directory_iterator(cache)) fs::remove_all(entry);
    std::cout.put(status == 0 ? 0 : 1).flush();
  }
}

}  // namespace
}  // namespace heddle

int main(int argc, char** argv) {
  try {
    if (argc != 2) heddle::fail(heddle::Status::bad_input, "`heddle verify` runs this program");
    heddle::serve(argv[1]);
  } catch (const heddle::Error& error) {
    fmt::print(stderr, "{}\n", error.what());
    _exit(static_cast<int>(error.status()));
  }
}
