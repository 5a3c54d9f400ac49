#include "gen/policies/throttle.h"

namespace heddle::gen {

// Memory-contention-aware warp scheduling: Heddle's design after the abstract of Chiu's thesis
// (2017). If the LSU was stalled for more than `stall_threshold` percent of a sample, the core lets
// a quarter fewer warps issue loads. Otherwise it allows one more, and half as many again if the
// stalls were far below the threshold. It is plain round-robin until it throttles, and again once
// it has held nobody back for 15 samples.
Policy maws(const PolicyInputs& in) {
  Module& m = in.m;
  const Shape& s = in.s;
  const Signal limit = core_limit(in, "maws");
  const SharedLimit shared = share_limit(in, "maws", limit);

  // Fewer warps would not shorten a stall for atomics or stores, nor that of a coalesced stream.
  const Signal contends =
      in.l1["stall"] & ~in.l1["first"] & (in.l1["free_mshrs"] <= s.config.l1.mshrs / 2);
  const Signal decides = every(m, "maws", in.tuning["sample_interval"]);
  constexpr int sum_bits = 23;
  m.comment("Both are sums of percentages, one for each cycle.");
  const Signal stalled =
      tally(m, "maws_stalled", sum_bits, only_if(contends, constant(7, 100)), decides);
  const Signal tolerated =
      tally(m, "maws_tolerated", sum_bits, in.tuning["stall_threshold"], decides);

  const Signal calm_samples = m.reg("maws_calm_samples", {.width = 4, .reset = 15});
  m.when(decides & (stalled > tolerated),
         [&] {
           const Signal running = m.let("maws_running", minimum(limit, shared.resident));
           const Signal fewer = m.let("maws_fewer", fewer_by(running, divided(running, 4)));
           limit.next(mux(fewer < s.partitions, s.partitions, fewer));
           calm_samples.next(0);
         })
      .else_when(
          decides & (limit < s.core_warps),
          [&] {
            limit.next(limit + only_if(stalled < divided(tolerated, 4), divided(limit, 2)) + 1);
          })
      .else_when(decides & ~all(calm_samples), [&] { calm_samples.next(calm_samples + 1); });
  return {.order = Order::oldest_first,
          .greedy = true,
          .allowed = shared.admitted | ~in.watched.next_is_load,
          .loosened = all(calm_samples),
          .admitted = shared.admitted,
          .report = shared.report};
}

}  // namespace heddle::gen
