#include "tb/check/lockstep/shadow_memory.h"

#include <algorithm>

namespace heddle {

std::optional<uint32_t> load_shadow(const ShadowByte* place, uint32_t bytes) {
  uint32_t value = 0;
  for (uint32_t byte = 0; byte < bytes; ++byte) {
    if (place[byte] == unknown_byte) return std::nullopt;
    value |= uint32_t{place[byte]} << (8 * byte);
  }
  return value;
}

bool store_shadow(ShadowByte* place, uint32_t bytes, std::optional<uint32_t> value) {
  const bool changes = !value || load_shadow(place, bytes) != (*value & (~0U >> (32 - 8 * bytes)));
  for (uint32_t byte = 0; byte < bytes; ++byte) {
    place[byte] = value ? static_cast<uint8_t>(*value >> (8 * byte)) : unknown_byte;
  }
  return changes;
}

std::optional<uint32_t> ShadowMemory::load(uint32_t address, uint32_t bytes) const {
  if (const auto page = pages_.find(address / page_bytes); page != pages_.end()) {
    return load_shadow(&page->second[address % page_bytes], bytes);
  }
  uint32_t value = 0;
  std::memcpy(&value, memory_.at(address), bytes);
  return value;
}

ShadowByte* ShadowMemory::writable(uint32_t address) {
  const auto [page, is_new] = pages_.try_emplace(address / page_bytes);
  if (is_new)
    std::copy_n(memory_.at(address - address % page_bytes), page_bytes, page->second.begin());
  return &page->second[address % page_bytes];
}

}  // namespace heddle
