// Managed, pinned and registered memory. The host and the device each have a copy, and each gets
// the bytes that the other has changed.
#pragma once

#include <vector>

#include "host/cuda/runtime.h"

namespace heddle::cuda {

struct Mirror {
  uint8_t* host = nullptr;
  uint32_t buffer = 0;
  uint32_t offset = 0;
  std::vector<uint8_t> agreed;  // What both held when they last met.
  cudaMemoryType type = cudaMemoryTypeManaged;

  [[nodiscard]] uint32_t address_of(const void* pointer) const {
    return buffer + offset + static_cast<uint32_t>(static_cast<const uint8_t*>(pointer) - host);
  }
};

void add_mirror(Mirror mirror);
void remove_mirrors_of(uint32_t buffer);
// The one whose copy on the host holds this byte, if any.
const Mirror* mirror_at(const void* pointer);

void note_device_writes();
void update_host_mirrors();
void update_device_mirrors();

}  // namespace heddle::cuda
