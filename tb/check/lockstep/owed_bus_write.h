#pragma once

#include <vector>

#include "tb/bus/axi_slave.h"
#include "tb/check/lockstep/mismatch.h"
#include "tb/check/lockstep/shadow_bytes.h"

namespace heddle {

// The AXI burst that a store or an atomic must become.
struct OwedBusWrite {
  struct Byte {
    uint32_t address;
    ShadowByte value;
    uint8_t lane;
  };

  void add(size_t lane, uint32_t address, uint32_t count, std::optional<uint32_t> value);
  // Throws unless the burst has exactly these bytes.
  void check(const LaunchHints& hints, uint64_t cycle, const std::vector<WrittenByte>& written);

  Place place;
  std::vector<Byte> bytes;
};

}  // namespace heddle
