#include "host/driver/allocator.h"

#include "support/error.h"

namespace heddle {

Buffer Allocator::allocate(const std::string& name, uint64_t bytes, Use use) {
  uint64_t address = gap_;
  uint64_t used = 0;
  const auto fits_before = [&](uint64_t limit) {
    return bytes <= limit && address + bytes + gap_ <= limit;
  };
  for (const auto& [start, block] : blocks_) {
    if (fits_before(start)) break;
    address = round_up<uint64_t>(uint64_t{start} + block.buffer.size + gap_, alignment);
    used += block.buffer.size;
  }
  if (!fits_before(memory_bytes_)) {
    fail(Status::bad_input,
         "no room for '{}' ({} bytes): {} of the device's {} bytes are in use; use less, or get "
         "more (memory.size_mib, or a board's RAM)",
         name, bytes, used, memory_bytes_);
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
