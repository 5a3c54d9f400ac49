#include "gen/policies/policy.h"

namespace heddle::gen {

// Two-level scheduling (Gebhart and others, 2011): round-robin within a small active set. A warp
// leaves it to wait for memory or at a barrier, and the others fill its place by turns.
Policy two_level(const PolicyInputs& in) {
  Module& m = in.m;
  const Signal limit = in.tuning["active_warps"];
  const Signal active = m.reg("two_level_active", {.width = in.s.warps, .reset = 0});
  const Signal able =
      m.let("two_level_able", in.resident & ~in.at_barrier & ~in.watched.awaits_memory);
  const Signal pending = m.let("two_level_pending", able & ~active);
  const Signal has_room = none(active) | (count_ones(active).resize(limit.width()) < limit);
  const Signal promotes = m.let("two_level_promotes", has_room & any(pending));
  const Signal promoted = round_robin(m, "two_level_next", pending, promotes);
  active.next((active & able) | only_if(promotes, promoted));
  return {.order = Order::round_robin, .allowed = active};
}

}  // namespace heddle::gen
