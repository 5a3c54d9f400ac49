#include "gen/policies/policy.h"

namespace heddle::gen {

// Greedy-then-oldest: stay with a warp until it stalls, then take the oldest that is ready.
Policy gto(const PolicyInputs& /*in*/) { return {.order = Order::oldest_first, .greedy = true}; }

}  // namespace heddle::gen
