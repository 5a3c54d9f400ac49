#include "tb/check/lockstep/owed_bus_write.h"

#include <algorithm>

namespace heddle {

void OwedBusWrite::add(size_t lane, uint32_t address, uint32_t count,
                       std::optional<uint32_t> value) {
  for (uint32_t byte = 0; byte < count; ++byte) {
    const ShadowByte part = value ? static_cast<uint8_t>(*value >> (8 * byte)) : unknown_byte;
    bytes.push_back({address + byte, part, static_cast<uint8_t>(lane)});
  }
}

void OwedBusWrite::check(const LaunchHints& hints, uint64_t cycle,
                         const std::vector<WrittenByte>& written) {
  Place at = place;
  at.record.cycle = cycle;
  std::ranges::sort(bytes, {}, &Byte::address);
  for (size_t i = 0; i < std::max(written.size(), bytes.size()); ++i) {
    if (i == bytes.size() || (i < written.size() && written[i].address < bytes[i].address)) {
      report_mismatch(
          hints, at,
          fmt::format("the AXI write has a byte for address {:#x}, which the store does not",
                      written[i].address));
    }
    const Byte& expected = bytes[i];
    at.lane = expected.lane;
    if (i == written.size() || written[i].address != expected.address) {
      report_mismatch(
          hints, at,
          fmt::format("the AXI write lacks the byte for address {:#x}", expected.address));
    }
    if (expected.value != unknown_byte && written[i].value != expected.value) {
      report_mismatch(hints, at,
                      fmt::format("the AXI write has {:#04x} for address {:#x}, expected {:#04x}",
                                  written[i].value, expected.address, expected.value));
    }
  }
}

}  // namespace heddle
