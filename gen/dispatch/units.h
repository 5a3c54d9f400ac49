// The units that take a launch from its packet to its warps.
#pragma once

#include "gen/links/links.h"

namespace heddle::gen {

void gpu(Module& m, const Shape& s);
void command_processor(Module& m, const Shape& s);
void kernel_slot(Module& m, const Shape& s);
void sharing_control(Module& m, const Shape& s);
void group_placer(Module& m, const Shape& s);
void warp_starter(Module& m, const Shape& s);

inline constexpr int queue_index_bits = 16;

// The suffixes of the three dimensions.
inline const std::array<std::string, 3> dimensions{"x", "y", "z"};

// The bits of a work-group's size in one dimension, or in all.
int group_size_bits(const Shape& s);
// The packet and descriptor of the kernel that is being dispatched.
Layout dispatch_link(const Shape& s);
// A work-group, the place that it has been given, and the set of warps that it may use. Steady
// until its last warp has started.
Layout group_link(const Shape& s);
// The part of that which says where the group lies in the grid.
Layout work_group_layout(const Shape& s);

// What a core has a limited amount of, beside places for groups. Rows are those of a register bank.
struct Resource {
  std::string name;
  int capacity;
  [[nodiscard]] int bits() const { return count_bits(capacity); }
};
std::array<Resource, 3> resources(const Shape& s);
// How much of each a work-group takes. `share` is the largest fraction, in 65536ths.
inline constexpr int share_bits = 17;
Layout needs_layout(const Shape& s);
// One slot's part of kernel_link.
Layout segments_layout(const Shape& s);
// Where a slot's packet came from, and what its end sets off.
inline constexpr int packet_bits = index_bits(int{sizeof(DispatchPacket)});  // Of its alignment.
Layout chain_layout();  // Where the next packet lies, and the doorbell bit that it must have.
Layout packet_layout(const Shape& s);
// A slot's first fault, and when it began.
Layout slot_status_layout(const Shape& s);

// Registers that take `values` when enabled, or just wires if their source serves nobody else.
Bundle own_copy(Module& m, const Name& name, int users, const Signal& enable, const Bundle& values);

// Sets part `index` of a register that has `count` of them side by side.
void set_part(Module& m, const Signal& parts, int count, const Signal& index, const Signal& value);
Signal part_of(const Signal& parts, int count, const Signal& index);

}  // namespace heddle::gen
