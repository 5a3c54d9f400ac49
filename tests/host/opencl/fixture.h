// The tests reach the library as any program does, through the system's loader.
#pragma once

#include <CL/cl.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <string>
#include <vector>

#define EXPECT_OK(call) EXPECT_EQ((call), CL_SUCCESS)

namespace heddle {

using Ints = std::vector<int>;

inline Ints iota(size_t count, int first = 0) {
  Ints values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

// Calls a clGet…Info whose answer is a T.
template <typename T, typename Get, typename... Args>
T info(Get get, Args... args) {
  T answer[1]{};
  size_t size = 0;
  EXPECT_OK(get(args..., sizeof answer, static_cast<void*>(answer), &size));
  EXPECT_EQ(size, sizeof answer);
  return answer[0];
}

template <typename Get, typename... Args>
std::string text_info(Get get, Args... args) {
  size_t size = 0;
  EXPECT_OK(get(args..., 0, nullptr, &size));
  std::string text(size, '?');
  EXPECT_OK(get(args..., size, text.data(), nullptr));
  return text.substr(0, text.find('\0'));
}

// The code with which a clCreate… refuses.
template <typename Create, typename... Args>
cl_int error_of(Create create, Args... args) {
  cl_int error = CL_SUCCESS;
  EXPECT_EQ(create(args..., &error), nullptr);
  return error;
}

class OpenclTest : public testing::Test {
 protected:
  OpenclTest() {
    EXPECT_OK(clGetPlatformIDs(1, &platform, nullptr));
    EXPECT_EQ(text_info(clGetPlatformInfo, platform, cl_platform_info{CL_PLATFORM_NAME}), "Heddle");
    EXPECT_OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, nullptr));
    const auto listen = [](const char* reason, const void*, size_t, void* test) {
      static_cast<OpenclTest*>(test)->heard += reason;
    };
    context = keep(clCreateContext(nullptr, 1, &device, listen, this, nullptr), clReleaseContext);
    queue = new_queue(CL_QUEUE_PROFILING_ENABLE);
  }
  ~OpenclTest() override {
    for (const std::function<cl_int()>& release : releases_) EXPECT_OK(release());
  }

  template <typename Handle>
  Handle keep(Handle handle, cl_int (*release)(Handle)) {
    EXPECT_NE(handle, nullptr);
    releases_.emplace_back([=] { return release(handle); });
    return handle;
  }
  cl_event keep(cl_event event) { return keep(event, clReleaseEvent); }
  cl_mem keep(cl_mem buffer) { return keep(buffer, clReleaseMemObject); }
  cl_program keep(cl_program program) { return keep(program, clReleaseProgram); }

  cl_command_queue new_queue(cl_command_queue_properties properties = 0) {
    return keep(clCreateCommandQueue(context, device, properties, nullptr), clReleaseCommandQueue);
  }

  cl_mem buffer_of(Ints values, cl_mem_flags flags = 0) {
    return keep(clCreateBuffer(context, flags | CL_MEM_COPY_HOST_PTR, 4 * values.size(),
                               values.data(), nullptr));
  }

  Ints read(cl_mem buffer, cl_command_queue through = nullptr) {
    Ints values(info<size_t>(clGetMemObjectInfo, buffer, cl_mem_info{CL_MEM_SIZE}) / 4);
    EXPECT_OK(clEnqueueReadBuffer(through != nullptr ? through : queue, buffer, CL_TRUE, 0,
                                  4 * values.size(), values.data(), 0, nullptr, nullptr));
    return values;
  }

  cl_program program_of(const std::string& source) {
    const char* text = source.c_str();
    return keep(clCreateProgramWithSource(context, 1, &text, nullptr, nullptr));
  }

  std::string log_of(cl_program program) {
    return text_info(clGetProgramBuildInfo, program, device,
                     cl_program_build_info{CL_PROGRAM_BUILD_LOG});
  }

  cl_program build(const std::string& source, const char* options = nullptr) {
    cl_program program = program_of(source);
    EXPECT_OK(clBuildProgram(program, 0, nullptr, options, nullptr, nullptr)) << log_of(program);
    return program;
  }

  cl_kernel kernel_of(cl_program program, cl_mem first_argument, const char* name = "k") {
    cl_kernel kernel = keep(clCreateKernel(program, name, nullptr), clReleaseKernel);
    EXPECT_OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), static_cast<void*>(&first_argument)));
    return kernel;
  }

  // A `group` of 0 leaves its size to the library.
  cl_int launch(cl_kernel kernel, size_t grid, size_t group = 0, cl_event* event = nullptr) {
    return clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &grid, group == 0 ? nullptr : &group,
                                  0, nullptr, event);
  }

  static cl_int status_of(cl_event event) {
    return info<cl_int>(clGetEventInfo, event, cl_event_info{CL_EVENT_COMMAND_EXECUTION_STATUS});
  }

  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  cl_context context = nullptr;
  cl_command_queue queue = nullptr;
  std::string heard;  // By the context's listener.

 private:
  std::vector<std::function<cl_int()>> releases_;
};

}  // namespace heddle
