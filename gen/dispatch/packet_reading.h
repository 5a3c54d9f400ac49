// Reading a dispatch packet and its kernel's descriptor, and checking that a work-group fits.
#pragma once

#include "gen/dispatch/units.h"

namespace heddle::gen {

inline constexpr int packet_dependencies = std::tuple_size_v<decltype(BarrierPacket::dep_signal)>;

// A field of the packet or descriptor: its name, byte and bits.
struct BlockField {
  std::string name;
  size_t offset;
  int width;
};
std::vector<BlockField> packet_fields();
std::vector<BlockField> descriptor_fields(const Shape& s);

// Registers that pick their fields out of a block's beats as they pass.
Bundle capture(Module& m, const Shape& s, const std::string& name, const Signal& enable,
               const Signal& beat_at, const Signal& data, const std::vector<BlockField>& fields);

// `object` and `kernarg`, without the bits that their alignment rules out.
Bundle aligned_addresses(Module& m, const Bundle& packet);
// One slot's part of kernel_link, but for `code_base`.
Bundle segments_of(const Shape& s, const Bundle& packet, const Bundle& descriptor,
                   const Bundle& addresses);

// What the kernel needs, and whether the core has it.
struct Needs {
  Bundle dispatch;
  Signal group_warps;
  Signal measured;
  Signal malformed;
  Signal too_large;
};
Needs measure(Module& m, const Shape& s, const Signal& begins, const Signal& measuring,
              const Bundle& packet, const Bundle& descriptor);

}  // namespace heddle::gen
