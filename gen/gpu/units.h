// The units outside the core.
#pragma once

#include "gen/links/links.h"

namespace heddle::gen {

void gpu(Module& m, const Shape& s);
void control_registers(Module& m, const Shape& s);
void counters(Module& m, const Shape& s);
void packet_processor(Module& m, const Shape& s);
void group_dispatcher(Module& m, const Shape& s);
void warp_starter(Module& m, const Shape& s);

inline constexpr int queue_index_bits = 16;

// The suffixes of the three dimensions.
inline const std::array<std::string, 3> dimensions{"x", "y", "z"};

// The bits of a work-group's size in one dimension, or in all.
int group_size_bits(const Shape& s);
// The packet and descriptor of the kernel that is being dispatched.
Layout dispatch_link(const Shape& s);
// A work-group and the place that it has been given. Steady until its last warp has started.
Layout group_link(const Shape& s);

}  // namespace heddle::gen
