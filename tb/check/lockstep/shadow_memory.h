// Memory as the core's loads must see it, which is ahead of what has reached the AXI port.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <unordered_map>

#include "isa/emulator/device_memory.h"

namespace heddle {

// A byte, or unknown_byte for one that holds whatever the hardware had in it.
using ShadowByte = uint16_t;
inline constexpr ShadowByte unknown_byte = 0x100;

// Nothing if any of the bytes is unknown.
std::optional<uint32_t> load_shadow(const ShadowByte* place, uint32_t bytes);
// True if that may have changed them.
bool store_shadow(ShadowByte* place, uint32_t bytes, std::optional<uint32_t> value);

// Device memory with the stores of one launch laid over it. A page is copied when it is first
// stored to; until then the real one cannot have changed.
class ShadowMemory {
 public:
  explicit ShadowMemory(const DeviceMemory& memory) : memory_(memory) {}

  // Accesses are aligned and within device memory.
  [[nodiscard]] std::optional<uint32_t> load(uint32_t address, uint32_t bytes) const;
  [[nodiscard]] ShadowByte* writable(uint32_t address);

 private:
  static constexpr uint32_t page_bytes = 4096;
  using Page = std::array<ShadowByte, page_bytes>;

  const DeviceMemory& memory_;
  std::unordered_map<uint32_t, Page> pages_;
};

}  // namespace heddle
