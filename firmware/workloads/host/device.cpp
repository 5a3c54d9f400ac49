#include "firmware/workloads/host/device.h"

#include <stdexcept>
#include <string>

namespace workloads {
namespace {

void check(cl_int status, const std::string& action) {
  if (status == CL_SUCCESS) return;
  throw std::runtime_error("cannot " + action + ": OpenCL error " + std::to_string(status));
}

cl_device_id first_device() {
  cl_uint count = 0;
  if (clGetPlatformIDs(0, nullptr, &count) == CL_SUCCESS && count > 0) {
    std::vector<cl_platform_id> platforms(count);
    check(clGetPlatformIDs(count, platforms.data(), nullptr), "list the platforms");
    for (cl_platform_id platform : platforms) {
      cl_device_id device = nullptr;
      clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
      if (device != nullptr) return device;
    }
  }
  throw std::runtime_error("no OpenCL device was found; `heddle exec` provides one");
}

size_t round_up(size_t count, size_t multiple) {
  return (count + multiple - 1) / multiple * multiple;
}

}  // namespace

size_t local_memory_bytes() {
  cl_ulong bytes = 0;
  check(clGetDeviceInfo(first_device(), CL_DEVICE_LOCAL_MEM_SIZE, sizeof bytes, &bytes, nullptr),
        "ask for the size of local memory");
  return bytes;
}

Device::Device(const char* build_options) : device_(first_device()) {
  cl_int status = CL_SUCCESS;
  context_.reset(clCreateContext(nullptr, 1, &device_, nullptr, nullptr, &status));
  check(status, "create a context");
  queue_.reset(clCreateCommandQueue(context_.get(), device_, 0, &status));
  check(status, "create a queue");
  build(build_options);
}

void Device::build(const char* options) {
  cl_int status = CL_SUCCESS;
  const char* source = kKernelSource;
  program_.reset(clCreateProgramWithSource(context_.get(), 1, &source, nullptr, &status));
  check(status, "create the program");
  if (clBuildProgram(program_.get(), 1, &device_, options, nullptr, nullptr) == CL_SUCCESS) return;

  size_t size = 0;
  clGetProgramBuildInfo(program_.get(), device_, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size);
  std::string log(size, '\0');
  clGetProgramBuildInfo(program_.get(), device_, CL_PROGRAM_BUILD_LOG, size, log.data(), nullptr);
  throw std::runtime_error("cannot build the kernels:\n" + log);
}

Owned<cl_mem> Device::create_buffer(const void* bytes, size_t size) {
  cl_int status = CL_SUCCESS;
  Owned<cl_mem> buffer(clCreateBuffer(context_.get(), CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
                                      size, const_cast<void*>(bytes), &status),
                       clReleaseMemObject);
  check(status, "create a buffer of " + std::to_string(size) + " bytes");
  return buffer;
}

void Device::read(cl_mem buffer, void* bytes, size_t size) {
  check(clEnqueueReadBuffer(queue_.get(), buffer, CL_TRUE, 0, size, bytes, 0, nullptr, nullptr),
        "read a buffer");
}

void Device::run(const char* name, Range grid, Range group,
                 const std::vector<Argument>& arguments) {
  cl_int status = CL_SUCCESS;
  const Owned<cl_kernel> kernel(clCreateKernel(program_.get(), name, &status), clReleaseKernel);
  check(status, std::string("find the kernel ") + name);
  for (cl_uint i = 0; i < arguments.size(); ++i) {
    const auto& [buffer, scalar] = arguments[i];
    check(buffer != nullptr
              ? clSetKernelArg(kernel.get(), i, sizeof(cl_mem), static_cast<const void*>(&buffer))
              : clSetKernelArg(kernel.get(), i, sizeof scalar, &scalar),
          "set argument " + std::to_string(i) + " of " + name);
  }

  const size_t global[] = {round_up(grid.x, group.x), round_up(grid.y, group.y)};
  const size_t local[] = {group.x, group.y};
  const std::string action =
      std::string("run ") + name + " in groups of " + std::to_string(group.x * group.y);
  check(clEnqueueNDRangeKernel(queue_.get(), kernel.get(), 2, nullptr, global, local, 0, nullptr,
                               nullptr),
        action);
  check(clFinish(queue_.get()), action);
}

}  // namespace workloads
