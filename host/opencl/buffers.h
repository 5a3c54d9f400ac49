#pragma once

#include <cstdlib>
#include <map>
#include <mutex>
#include <span>

#include "host/opencl/platform.h"

namespace heddle::icd {

// The device memory of a buffer and its sub-buffers. Commands use it unlocked.
class Storage {
 public:
  // `home` is the memory of CL_MEM_USE_HOST_PTR, or null.
  Storage(size_t size, uint8_t* home);
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage();

  [[nodiscard]] uint32_t address() const { return address_; }
  // Copies `home` to the device, the first time only. That waits for the first command, because
  // programs fill such memory after they have made its buffer.
  void upload();
  void read(size_t offset, std::span<uint8_t> bytes);
  void write(size_t offset, std::span<const uint8_t> bytes);
  // Where the whole is mapped. Needs the lock.
  uint8_t* host_view();

 private:
  size_t size_;
  uint8_t* home_;
  uint32_t address_;
  std::mutex upload_mutex_;
  bool uploaded_ = false;
  std::unique_ptr<void, decltype(&std::free)> view_{nullptr, std::free};
};

struct ClBuffer : Handled<cl_mem, CL_INVALID_MEM_OBJECT> {
  using Destructor = void (*)(cl_mem, void* data);
  struct Mapping {
    size_t offset;
    size_t size;
    bool written;
  };

  ~ClBuffer() override;

  Ref<ClContext> context;
  Ref<ClBuffer> parent;
  Ref<Storage> storage;
  size_t origin = 0;  // Within the storage.
  size_t size = 0;
  cl_mem_flags flags = 0;
  std::multimap<void*, Mapping> mappings;
  std::vector<std::pair<Destructor, void*>> destructors;
};

}  // namespace heddle::icd
