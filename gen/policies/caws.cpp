#include "gen/policies/throttle.h"

namespace heddle::gen {

// Criticality-aware warp scheduling (Lee and Wu, 2014), with the predictor of CAWA (2015): a warp
// is as critical as the cycles that it has stalled, plus `caws_cpi` for each instruction ahead of
// it. Those in the more critical half of the range go first, the oldest of them first.
Policy caws(const PolicyInputs& in) {
  Module& m = in.m;
  const Shape& s = in.s;
  const Bundle& issue = in.watched.issue;
  const Signal now = tally(m, "caws_now", word_bits, ones(1), zeros(1));
  const Ram starts = m.ram("caws_starts", {.width = word_bits, .depth = s.warps});
  const Table progress(m, "caws_progress", {{"issued", word_bits}, {"pc", pc_bits}}, s.warps);
  const Signal begun = m.reg("caws_begun", {.width = s.warps, .reset = 0});
  m.when(any(in.launched), [&] { starts[index_of(in.launched)].next(now); });
  m.when(issue["valid"], [&] {
    const Signal before = progress.read("caws_before", issue["warp"])["issued"];
    progress.write(issue["warp"],
                   {{"issued", only_if(begun[issue["warp"]], before) + 1}, {"pc", issue["pc"]}});
  });
  begun.next((begun | only_if(issue["valid"], one_hot(issue["warp"], s.warps))) & ~in.launched);

  m.comment(
      "One warp is scored each cycle. What all have in common is left out, and the sign is "
      "turned: the lower its lead, the more critical a warp.");
  const Signal turn = m.reg("caws_turn", {.width = s.warp_bits, .reset = 0});
  turn.next(next_around(turn, s.warps));
  const Bundle done = progress.read("caws_done", turn);
  const Signal travelled =
      done["issued"] + scale(done["pc"].resize(word_bits), in.tuning["caws_cpi"]);
  const Bundle scored =
      m.stage("caws_scored", ones(1),
              {{"warp", turn}, {"lead", starts[turn] + only_if(begun[turn], travelled)}});
  const Signal counts = m.delay("caws_counts", in.resident[turn]);
  const Signal round_ends = m.delay("caws_round_ends", turn == s.warps - 1);

  const Signal least = m.reg("caws_least", {.width = word_bits, .reset = low_bits(word_bits)});
  const Signal most = m.reg("caws_most", {.width = word_bits, .reset = 0});
  const Signal middle = m.reg("caws_middle", {.width = word_bits, .reset = 0});
  const Signal critical = m.reg("caws_critical", {.width = s.warps, .reset = 0});
  const Signal& lead = scored["lead"];
  const Signal lower = m.let("caws_lower", mux(counts & (lead < least), lead, least));
  const Signal higher = m.let("caws_higher", mux(counts & (lead > most), lead, most));
  least.next(mux(round_ends, ones(word_bits), lower));
  most.next(only_if(~round_ends, higher));
  m.when(round_ends, [&] { middle.next(divided(lower, 2) + divided(higher, 2)); });
  m.when(counts, [&] {
    const Signal warp = m.let("caws_warp", one_hot(scored["warp"], s.warps));
    critical.next((critical & ~warp) | only_if(lead <= middle, warp));
  });
  return {.order = Order::oldest_first, .greedy = true, .preferred = critical};
}

}  // namespace heddle::gen
