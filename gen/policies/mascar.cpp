#include "gen/policies/throttle.h"

namespace heddle::gen {

// Mascar (Sethia and others, 2015). While MSHRs are free, memory instructions go first. Once they
// are nearly used up, arithmetic does, and only one warp of the core, the owner, may load: until it
// needs what it has asked for. With a replay queue the others load too, after the owner: their hits
// pass, and their misses wait there.
Policy mascar(const PolicyInputs& in) {
  Module& m = in.m;
  const Shape& s = in.s;
  const Signal threshold = in.tuning["mascar_free_mshrs"];
  const Signal saturated =
      m.delay("mascar_saturated", in.l1["free_mshrs"].resize(threshold.width()) <= threshold);

  m.comment("The schedulers take turns to choose an owner, slowly enough to hear of each other's.");
  const Signal cycle = tally(m, "mascar_cycle", s.partition_bits + 1, ones(1), zeros(1));
  const Signal has_turn = cycle[0] & (cycle.from(1) == in.watched.scheduler_id);
  const Signal owner = m.reg("mascar_owner", {.width = s.warps, .reset = 0});
  owner.next(only_if(saturated, owner & in.resident & ~in.at_barrier & ~in.watched.awaits_memory));
  m.when(saturated & has_turn & ~reported(in, 0), [&] {
    owner.next(in.ages.oldest("mascar_oldest",
                              m.let("mascar_loaders", in.ready & in.watched.next_is_load)));
  });
  return {.order = Order::oldest_first,
          .allowed = s.has_replay_queue ? ones(s.warps)
                                        : owner | ~only_if(saturated, in.watched.next_is_load),
          .preferred = mux(saturated, owner | ~in.next_is_memory, in.next_is_memory),
          .admitted = mux(saturated, owner, ones(s.warps)),
          .report = any(owner)};
}

}  // namespace heddle::gen
