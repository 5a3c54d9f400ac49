#include "host/driver/allocator.h"

#include "isa/support/error.h"

namespace heddle {

Buffer Allocator::allocate(const std::string& name, uint64_t bytes, Use use) {
  uint64_t address = guard_bytes;
  uint64_t used = 0;
  const auto fits_before = [&](uint64_t limit) {
    return bytes <= limit && address + bytes + guard_bytes <= limit;
  };
  for (const auto& [start, block] : blocks_) {
    if (fits_before(start)) break;
    address = round_up<uint64_t>(uint64_t{start} + block.buffer.size + guard_bytes, alignment);
    used += block.buffer.size;
  }
  if (!fits_before(memory_bytes_)) {
    fail(Status::bad_input,
         "no room for '{}' ({} bytes): the device has {} MiB, with {} bytes in use; use less, or "
         "raise memory.size_mib",
         name, bytes, memory_bytes_ >> 20, used);
  }
  const Buffer buffer{name, static_cast<uint32_t>(address), static_cast<uint32_t>(bytes)};
  blocks_.emplace(buffer.address, Block{buffer, use});
  return buffer;
}

void Allocator::release(uint32_t address) { blocks_.erase(address); }

std::vector<Buffer> Allocator::kernel_buffers() const {
  std::vector<Buffer> buffers;
  for (const auto& [address, block] : blocks_) {
    if (block.use == Use::kernel) buffers.push_back(block.buffer);
  }
  return buffers;
}

}  // namespace heddle
