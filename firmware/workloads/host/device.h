// The first OpenCL device, with this program's kernels built for it. Every failure throws.
#pragma once

#include <CL/cl.h>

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
  int x;
  int y = 1;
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
  Buffer<T> zeros(int count) {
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
    const void* value;  // A scalar's bytes, or null for a buffer.
    size_t size;
    cl_mem buffer;
  };

  static Argument argument(const int& value) { return {&value, sizeof value, nullptr}; }
  static Argument argument(const float& value) { return {&value, sizeof value, nullptr}; }
  template <typename T>
  static Argument argument(const Buffer<T>& buffer) {
    return {nullptr, sizeof(cl_mem), buffer.memory.get()};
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
