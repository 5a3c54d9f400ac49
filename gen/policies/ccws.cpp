#include "gen/policies/throttle.h"

namespace heddle::gen {
namespace {

constexpr int victim_ways = 8;
constexpr int tag_bits = 15;
constexpr int base_score = 100;
constexpr int score_bits = 16;
constexpr int window_bits = 10;  // The rate of losses is averaged over 2^10 instructions.

// The warp, if any, that has just missed a line that it had fetched and lost. Each warp has two
// sets of victim tags, and each set is a shift register.
Signal lost_locality(const PolicyInputs& in) {
  Module& m = in.m;
  const Shape& s = in.s;
  constexpr int entry_bits = 1 + tag_bits;
  const auto entry_for = [](const Signal& line) {
    return concat({ones(1), line.slice(1, tag_bits)});
  };
  const Ram victims =
      m.ram("ccws_victims", {.width = victim_ways * entry_bits, .depth = 2 * s.warps});
  m.comment("For each set, the warps that have written it since their launch.");
  const Bundle written{{"0", m.reg("ccws_written_0", {.width = s.warps, .reset = 0})},
                       {"1", m.reg("ccws_written_1", {.width = s.warps, .reset = 0})}};
  const auto place = [&](const Signal& warp, const Signal& line) {
    return concat({warp.from(s.partition_bits), line[0]});
  };
  const auto read = [&](const Name& name, const Signal& warp, const Signal& line) {
    const Signal own = warp.from(s.partition_bits);
    const Signal valid = mux(line[0], written["1"][own], written["0"][own]);
    return m.let(name, only_if(valid, victims[place(warp, line)]));
  };

  const Signal& evicted = in.l1["evicted_line"];
  m.when(any(in.watched.loser), [&] {
    const Signal old = read("ccws_old_victims", in.l1["evicted_warp"], evicted);
    victims[place(in.l1["evicted_warp"], evicted)].next(
        concat({old.slice(0, (victim_ways - 1) * entry_bits), entry_for(evicted)}));
  });
  written["0"].next((written["0"] | only_if(~evicted[0], in.watched.loser)) & ~in.launched);
  written["1"].next((written["1"] | only_if(evicted[0], in.watched.loser)) & ~in.launched);

  Signal loser = m.reg("ccws_lost", {.width = s.warps, .reset = 0});
  loser.next(0);
  m.when(in.l1["miss"] & any(in.watched.reader), [&] {
    const Signal tags = read("ccws_probed", in.l1["warp"], in.l1["line"]);
    const Signal hits = gather(victim_ways, [&](int way) {
      return tags.part(way, entry_bits) == entry_for(in.l1["line"]);
    });
    loser.next(only_if(any(hits), in.watched.reader));
  });
  return loser;
}

// weight × cutoff × losses / instructions. A sum that leaks with each instruction needs no divider.
Signal raised_score(const PolicyInputs& in, const Signal& loses, const Signal& cutoff) {
  Module& m = in.m;
  constexpr int sum_bits = score_bits + window_bits + 1;
  const Signal sum = m.reg("ccws_loss_sum", {.width = sum_bits, .reset = 0});
  const Signal is_full = sum[sum_bits - 1];
  const Signal gain =
      m.delay("ccws_gain", scale(cutoff.resize(sum_bits), in.tuning["ccws_weight"]));
  sum.next(sum + only_if(loses & ~is_full, gain) -
           only_if(in.watched.issue["valid"], sum.from(window_bits).resize(sum_bits)));
  return mux(is_full, ones(score_bits), sum.slice(window_bits, score_bits));
}

}  // namespace

// Cache-conscious wavefront scheduling (Rogers and others, 2012). A warp that misses a line it has
// lost gets a high score, which falls by one a cycle. Only the warps with the highest scores, up to
// a total of 100 for each resident warp, may load. Each scheduler keeps its own scores.
Policy ccws(const PolicyInputs& in) {
  Module& m = in.m;
  const Signal lost = lost_locality(in);
  const Signal cutoff = m.delay(
      "ccws_cutoff",
      scale(constant(score_bits, base_score), m.delay("ccws_warps", count_ones(in.resident))));
  const Signal score = raised_score(in, any(lost), cutoff);

  m.comment("A score is kept as the cycle in which it would reach 0.");
  const Signal now = tally(m, "ccws_now", word_bits, ones(1), zeros(1));
  const Ram expiries = m.ram("ccws_expiries", {.width = word_bits, .depth = in.s.warps});
  const Signal raised = m.reg("ccws_raised", {.width = in.s.warps, .reset = 0});
  m.when(any(lost), [&] { expiries[index_of(lost)].next(now + score.resize(word_bits)); });
  raised.next((raised | lost) & ~in.launched);

  // All scores fall alike, so the latest loss has the highest.
  const Ages ranks(m, "ccws_higher", in.launched, lost);
  const Signal may_load = admit(in, "ccws", cutoff, [&](const Signal& left) {
    const Signal warp = ranks.oldest("ccws_highest", left);
    const Signal rest = m.let("ccws_rest", expiries[index_of(warp)] - now);
    const Signal is_high = any(warp & raised) & none(rest.from(score_bits)) & (rest > base_score);
    return Admission{warp, mux(is_high, rest.slice(0, score_bits), base_score)};
  });
  return {.order = Order::oldest_first,
          .greedy = true,
          .allowed = may_load | ~in.watched.next_is_load,
          .admitted = may_load};
}

}  // namespace heddle::gen
