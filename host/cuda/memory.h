// Allocations. A device pointer has wide_pointer_high above a device address.
#pragma once

#include "host/cuda/runtime.h"

struct cudaArray {
  void* texels = nullptr;  // Without gaps.
  cudaChannelFormatDesc format{};
  cudaExtent extent{};  // No side is 0.
};

namespace heddle::cuda {

struct Allocation {
  uint32_t address = 0;
  uint32_t bytes = 0;
  bool is_mirrored = false;  // In whole or in part.
  bool is_variables = false;
};

uint8_t* pointer_to(uint32_t address);
bool is_device_pointer(const void* pointer);
// What a kernel knows a pointer by; nothing if it leads to memory that only the host has.
std::optional<uint32_t> device_address(const void* pointer);

uint32_t allocate(const std::string& name, size_t bytes);
void release(uint32_t address);
void add_allocation(const Allocation& allocation);
// The one that holds this address or ends at it, if any.
const Allocation* allocation_at(uint32_t address);

bool is_array(cudaArray_const_t handle);
const cudaArray& array_of(cudaArray_const_t handle);
// Refuses a format that no texture can have.
size_t texel_bytes(const cudaChannelFormatDesc& format);

void reset_memory();

}  // namespace heddle::cuda
