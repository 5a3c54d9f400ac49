#pragma once

#include <cstdlib>
#include <map>
#include <mutex>
#include <optional>
#include <span>

#include "host/opencl/platform.h"
#include "host/service/rows.h"
#include "isa/image_layout.h"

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
  void read(const Rows& rows, uint8_t* memory, const Rows& on_host);
  void write(const Rows& rows, const uint8_t* memory, const Rows& on_host);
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

struct ClImage {
  cl_mem_object_type type;
  ImageLayout layout;
  size_t row_pitch;  // As the program knows it.
};

// A buffer, or the memory of an image.
struct ClBuffer : Handled<cl_mem, CL_INVALID_MEM_OBJECT> {
  using Destructor = void (*)(cl_mem, void* data);
  struct Mapping {
    Rows rows;  // Of the storage.
    bool written;
  };

  ~ClBuffer() override;

  Ref<ClContext> context;
  Ref<ClBuffer> parent;
  Ref<Storage> storage;
  size_t origin = 0;  // Within the storage.
  size_t size = 0;
  cl_mem_flags flags = 0;
  std::optional<ClImage> image;
  std::multimap<void*, Mapping> mappings;
  std::vector<std::pair<Destructor, void*>> destructors;
};

Ref<ClBuffer> create_buffer(const Ref<ClContext>& context, cl_mem_flags flags, size_t size,
                            void* host_pointer);
// An object that shares the parent's memory.
Ref<ClBuffer> part_of(const Ref<ClBuffer>& parent, cl_mem_flags flags, size_t origin, size_t size);

}  // namespace heddle::icd
