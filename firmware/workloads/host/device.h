// The first OpenCL device, with this program's kernels built for it. Every failure throws.
#pragma once

#include <CL/cl.h>

#include <bit>
#include <memory>
#include <vector>

namespace workloads {

// The text of the workload's .cl file.
extern const char kKernelSource[];

template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cl_int (*)(Handle)>;

template <typename T>
struct Buffer {
  Owned<cl_mem> memory;
  size_t count;
};

// Work-items in a grid or in a group.
struct Range {
  size_t x;
  size_t y = 1;
};

size_t local_memory_bytes();

class Device {
 public:
  explicit Device(const char* build_options = "");

  template <typename T>
  Buffer<T> upload(const std::vector<T>& values) {
    return {create_buffer(values.data(), values.size() * sizeof(T)), values.size()};
  }

  template <typename T>
  Buffer<T> zeros(size_t count) {
    return upload(std::vector<T>(count));
  }

  template <typename T>
  std::vector<T> download(const Buffer<T>& buffer) {
    std::vector<T> values(buffer.count);
    read(buffer.memory.get(), values.data(), values.size() * sizeof(T));
    return values;
  }

  // Runs a kernel to its end. The grid is rounded up to whole groups, as OpenCL 1.2 demands.
  template <typename... Arguments>
  void launch(const char* kernel, Range grid, Range group, const Arguments&... arguments) {
    run(kernel, grid, group, {argument(arguments)...});
  }

 private:
  struct Argument {
    cl_mem buffer = nullptr;
    cl_uint scalar = 0;  // The bits of an int or a float, where there is no buffer.
  };

  static Argument argument(size_t count) { return {.scalar = static_cast<cl_uint>(count)}; }
  static Argument argument(float value) { return {.scalar = std::bit_cast<cl_uint>(value)}; }
  template <typename T>
  static Argument argument(const Buffer<T>& buffer) {
    return {.buffer = buffer.memory.get()};
  }

  void build(const char* options);
  Owned<cl_mem> create_buffer(const void* bytes, size_t size);
  void read(cl_mem buffer, void* bytes, size_t size);
  void run(const char* name, Range grid, Range group, const std::vector<Argument>& arguments);

  cl_device_id device_;
  Owned<cl_context> context_{nullptr, clReleaseContext};
  Owned<cl_command_queue> queue_{nullptr, clReleaseCommandQueue};
  Owned<cl_program> program_{nullptr, clReleaseProgram};
};

}  // namespace workloads
