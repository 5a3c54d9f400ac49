// Memory whose bytes may be unknown.
#pragma once

#include <cstdint>
#include <optional>

namespace heddle {

// A byte, or unknown_byte for one that holds whatever the hardware had in it.
using ShadowByte = uint16_t;
inline constexpr ShadowByte unknown_byte = 0x100;

// Nothing if any of the bytes is unknown.
inline std::optional<uint32_t> load_shadow(const ShadowByte* place, uint32_t bytes) {
  uint32_t value = 0;
  for (uint32_t byte = 0; byte < bytes; ++byte) {
    if (place[byte] == unknown_byte) return std::nullopt;
    value |= uint32_t{place[byte]} << (8 * byte);
  }
  return value;
}

// True if that may have changed them.
inline bool store_shadow(ShadowByte* place, uint32_t bytes, std::optional<uint32_t> value) {
  const bool changes = !value || load_shadow(place, bytes) != (*value & (~0U >> (32 - 8 * bytes)));
  for (uint32_t byte = 0; byte < bytes; ++byte) {
    place[byte] = value ? static_cast<uint8_t>(*value >> (8 * byte)) : unknown_byte;
  }
  return changes;
}

}  // namespace heddle
