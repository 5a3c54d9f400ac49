#include "gen/policies/policy.h"

namespace heddle::gen {

// Loose round-robin: the first ready warp after the one that issued last.
Policy lrr(const PolicyInputs& /*in*/) { return {.order = Order::round_robin}; }

}  // namespace heddle::gen
