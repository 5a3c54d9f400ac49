#include "gen/scheduler/policy.h"

namespace heddle::gen {

// Static warp limiting: greedy-then-oldest among the oldest `warp_limit` warps. Those at a barrier
// do not count, so the rest of their group gets there too.
Policy swl(const PolicyInputs& in) {
  Module& m = in.m;
  const int warps = in.resident.width();
  const Signal limit = in.tuning["warp_limit"];

  m.comment("swl ranks one warp a cycle, and then admits those that it has ranked.");
  const Signal ranked = m.reg("swl_ranked", {.width = warps, .reset = 0});
  const Signal count = m.reg("swl_count", {.width = limit.width(), .reset = 0});
  const Signal admitted = m.reg("swl_admitted", {.width = warps, .reset = 0});
  const Signal unranked = m.let("swl_unranked", in.resident & ~in.at_barrier & ~ranked);
  m.when(none(unranked) | (any(ranked) & (count >= limit)), [&] {
     admitted.next(ranked);
     ranked.next(0);
     count.next(0);
   }).otherwise([&] {
    ranked.next(ranked | in.ages.oldest("swl_oldest", unranked));
    count.next(count + 1);
  });
  return {.order = Order::oldest_first, .greedy = true, .allowed = admitted};
}

}  // namespace heddle::gen
