#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "isa/device.h"

namespace heddle {

// Hands out device memory. A gap lies before every block, so that address 0 and an access just
// past a buffer belong to nothing.
class Allocator {
 public:
  enum class Use : uint8_t { kernel, driver };

  static constexpr uint32_t alignment = 256;
  static constexpr uint32_t guard_bytes = 4096;

  // A board's on-chip RAM cannot spare wide gaps, and has no checker to profit from them.
  explicit Allocator(uint32_t memory_bytes)
      : memory_bytes_(memory_bytes), gap_(memory_bytes < 1 << 20 ? alignment : guard_bytes) {}

  Buffer allocate(const std::string& name, uint64_t bytes, Use use);
  void release(uint32_t address);

  // The blocks of Use::kernel, in order of address.
  [[nodiscard]] std::vector<Buffer> kernel_buffers() const;

 private:
  struct Block {
    Buffer buffer;
    Use use;
  };

  uint32_t memory_bytes_;
  uint32_t gap_;
  std::map<uint32_t, Block> blocks_;
};

}  // namespace heddle
