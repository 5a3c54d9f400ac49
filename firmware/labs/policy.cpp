// The start of docs/labs/scheduler.md. It takes the place of gen/policies/caws.cpp.
#include "gen/policies/throttle.h"

namespace heddle::gen {

// Greedy-then-oldest, with every warp allowed to issue.
Policy caws(const PolicyInputs& in) {
  const Signal allowed = ones(in.s.warps);
  return {.order = Order::oldest_first, .greedy = true, .allowed = allowed};
}

}  // namespace heddle::gen
