#include "gen/policies/throttle.h"

namespace heddle::gen {
namespace {

// A *trial* of a limit lets so many intervals pass, and then counts the L1's reads in so many.
constexpr int settling = 2;
constexpr int measured = 8;

enum class Search : uint8_t { none, down, up };

// Whether the kernel's warps have been seen to read the same lines: a load of several lines often
// ends in the line in which another warp's has just ended.
Signal find_sharing(const PolicyInputs& in, const Signal& reads) {
  Module& m = in.m;
  const Bundle read =
      in.l1.only({{"first", 1}, {"warp", in.s.core_warp_bits}, {"line", in.s.line_bits}});
  const Bundle latest = m.stage("adaptive_latest", reads, read.without("first"));
  const Signal is_wide = m.reg("adaptive_is_wide", {.reset = 0});
  m.when(reads, [&] { is_wide.next(~read["first"]); });
  const Signal has_ended = m.let("adaptive_has_ended", reads & read["first"] & is_wide);
  const Signal line = m.reg("adaptive_end_line", {.width = in.s.line_bits, .reset = 0});
  const Signal warp = m.reg("adaptive_end_warp", {.width = in.s.core_warp_bits, .reset = 0});
  const Signal evidence = m.reg("adaptive_evidence", {.width = 5, .reset = 0});
  Signal is_sure = evidence[4];
  m.when(has_ended & ~is_sure, [&] {
    line.next(latest["line"]);
    warp.next(latest["warp"]);
    evidence.next(mux((latest["line"] == line) & (latest["warp"] != warp), evidence + 4,
                      evidence - any(evidence).resize(5)));
  });
  return is_sure;
}

// The warps of the latest work-group.
Signal group_size(const PolicyInputs& in, int width) {
  Module& m = in.m;
  const Bundle start = m.input("start", Layout{{"valid", 1}, {"ends_group", 1}});
  const Signal started = m.reg("adaptive_started", {.width = width, .reset = 1});
  Signal size = m.reg("adaptive_group_size", {.width = width, .reset = 0});
  m.when(start["valid"], [&] {
    started.next(mux(start["ends_group"], 1, started + 1));
    m.when(start["ends_group"], [&] { size.next(started); });
  });
  return size;
}

// What a trial was like. All but `ends` are meaningful only as it ends.
struct Verdict {
  Signal ends;
  Signal score;      // Lines read.
  Signal thrashes;   // The L1 missed, and the LSU stalled for it.
  Signal collapses;  // Most reads were misses by loads of several lines. That ends it early.
};

// If the limit has just `changed`, the trial has to settle first.
Verdict judge(const PolicyInputs& in, const Signal& reads, const Signal& issues,
              const Signal& changed) {
  Module& m = in.m;
  const Signal length = in.tuning["adaptive_interval"];
  const Signal ticks = every(m, "adaptive", length);
  const auto count = [&](const std::string& name, const Signal& event) {
    return tally(m, "adaptive_" + name, length.width(), event, ticks);
  };

  const Signal served = count("served", reads);
  const Signal scattered = count("scattered", in.l1["miss"] & ~in.l1["first"]);
  const Signal is_bad = m.let(
      "adaptive_is_bad", (count("missed", in.l1["miss"]) >= in.tuning["adaptive_refetches"]) &
                             (count("stalled", in.l1["stall"]) >= in.tuning["adaptive_stalls"]) &
                             (served < in.tuning["adaptive_busy"]) &
                             (count("issued", issues) <= divided(length, 4)));

  const int bits = count_bits(settling + measured);
  const Signal passed = m.reg("adaptive_intervals", {.width = bits, .reset = 0});
  const Signal bad = m.reg("adaptive_bad_intervals", {.width = bits, .reset = 0});
  const Signal sum =
      m.reg("adaptive_sum", {.width = length.width() + index_bits(measured) + 1, .reset = 0});
  const Signal collapses =
      m.let("adaptive_collapses", (passed == settling) & is_bad & (scattered > divided(served, 2)));
  const Verdict verdict{
      .ends =
          m.let("adaptive_trial_ends", ticks & (collapses | (passed == settling + measured - 1))),
      .score = m.let("adaptive_score",
                     mux(collapses, concat({zeros(1), served, zeros(index_bits(measured))}),
                         sum + served.resize(sum.width()))),
      .thrashes =
          m.let("adaptive_thrashes", collapses | (bad + is_bad.resize(bits) >= measured / 2)),
      .collapses = collapses};
  m.when(ticks, [&] {
    const Signal counts = m.let("adaptive_counts", ~verdict.ends & (passed >= settling));
    passed.next(mux(verdict.ends, constant(bits, settling), passed + 1));
    bad.next(only_if(counts, bad + is_bad.resize(bits)));
    sum.next(only_if(counts, verdict.score));
  });
  m.when(changed, [&] { passed.next(0); });
  return verdict;
}

// The limits that are tried are 1, 2, 3, 4, 6, 8, 12 and so on, and all warps.
Signal next_limit(const Shape& s, const Signal& limit, Search way) {
  Cases<Label> rows;
  for (int from = 1; from <= s.core_warps; ++from) {
    int to = from;
    do {
      to += way == Search::up ? 1 : -1;
    } while (to > 1 && to < s.core_warps && to >> std::countr_zero(static_cast<unsigned>(to)) > 3);
    rows.emplace_back(Label("", static_cast<uint64_t>(from)),
                      Label("", static_cast<uint64_t>(std::clamp(to, 1, s.core_warps))));
  }
  return lookup(way == Search::up ? "limit_above" : "limit_below", limit,
                constant(limit.width(), 1), rows);
}

// Keeps the limit that scored best, and now and then searches from there. Unless `stride` is 0, it
// goes in steps of that. Returns whether it changes.
Signal steer(const PolicyInputs& in, const Verdict& trial, const Signal& limit,
             const Signal& running, const Signal& stride) {
  Module& m = in.m;
  const Shape& s = in.s;
  const State<Search> search(m, "adaptive_search");
  const Signal best = m.reg("adaptive_best", {.width = limit.width(), .reset = s.core_warps});
  const Signal record = m.reg("adaptive_record", {.width = trial.score.width(), .reset = 0});
  m.comment("Trials until the next search. They grow while searches find nothing better.");
  const Signal patience = m.reg("adaptive_patience", {.width = 7, .reset = 0});
  const Signal waited = m.reg("adaptive_waited", {.width = 7, .reset = 0});
  const Signal rose_last = m.reg("adaptive_rose_last", {.reset = 1});

  const Signal in_effect = m.let("adaptive_in_effect", minimum(limit, running));
  const Signal below = m.let("adaptive_below", next_limit(s, in_effect, Search::down));
  const Signal lower = m.let(
      "adaptive_lower",
      mux(any(stride), mux(limit - stride > stride, limit - stride, stride),
          mux(trial.collapses & (below.resize(8) > 4), next_limit(s, below, Search::down), below)));
  const Signal higher =
      m.let("adaptive_higher",
            mux(any(stride), minimum(limit + stride, constant(limit.width(), s.core_warps)),
                next_limit(s, limit, Search::up)));
  const Signal may_fall =
      m.let("adaptive_may_fall", trial.thrashes & (in_effect > 1) & (in_effect > stride));
  const Signal may_rise = m.let("adaptive_may_rise", limit < s.core_warps);
  const Signal is_due = m.let("adaptive_is_due", search.is(Search::none) & (waited >= patience));
  m.comment("Fewer warps must do clearly better, and more only about as well.");
  const Signal wins = m.let(
      "adaptive_wins", (search.is(Search::down) & (trial.score > record + divided(record, 16))) |
                           (search.is(Search::up) & (trial.score >= record - divided(record, 32))));
  const Signal falls =
      m.let("adaptive_falls",
            may_fall & mux(search.is(Search::down),
                           trial.collapses | (trial.score >= record - divided(record, 4)),
                           is_due & (rose_last | ~may_rise)));
  const Signal rises =
      m.let("adaptive_rises", may_rise & ~falls & (is_due | (search.is(Search::up) & wins)));
  const Signal next =
      m.let("adaptive_next", mux(falls, lower, mux(rises, higher, mux(wins, limit, best))));
  m.when(trial.ends, [&] {
    limit.next(next);
    search.go(mux(falls, Search::down, mux(rises, Search::up, constant(Search::none))));
    m.when(falls | rises, [&] {
       rose_last.next(rises);
       waited.next(0);
     }).else_when(waited < patience, [&] { waited.next(waited + 1); });
    m.comment("Warps that run in step thrash while groups change over, and recover if left alone.");
    m.when(~may_rise & ~trial.thrashes, [&] {
      patience.next(patience | mux(any(stride), 31, constant(7, 3)));
      waited.next(0);
    });
    m.when(wins, [&] {
       best.next(limit);
       record.next(trial.score);
       patience.next(1);
     }).else_when(search.is(Search::none), [&] {
      record.next(mux(any(record), divided(record, 2) + divided(trial.score, 2), trial.score));
      m.when(falls | rises, [&] { patience.next(concat({patience.slice(0, 6), ones(1)})); });
    });
  });
  return next != limit;
}

}  // namespace

// Heddle's own policy: only the oldest warps of the core may load, and they take turns, which keeps
// those that share lines in step. Where the L1 thrashes, it tries lower limits and keeps the one
// under which the L1 got most done. Once it has seen warps share lines, it admits whole groups
// only, since warps that have been parted never catch up with each other.
Policy adaptive(const PolicyInputs& in) {
  const Signal limit = core_limit(in, "adaptive");
  const SharedLimit shared = share_limit(in, "adaptive", limit);
  const Signal changed = in.m.reg("adaptive_changed", {.reset = 0});
  const Signal reads = in.m.let("adaptive_reads", in.l1["hit"] | in.l1["miss"] | in.l1["merge"]);
  const Verdict trial = judge(in, reads, reported(in, report_bits - 1), changed);
  const Signal shares = find_sharing(in, reads);
  const Signal group = group_size(in, limit.width());
  const Signal stride = in.m.let(
      "adaptive_stride", only_if(shares & any(group.from(std::min(2, group.width()))), group));
  changed.next(steer(in, trial, limit, shared.resident, stride) & trial.ends);
  in.m.comment("A time slice would part a warp from its group, so they come 64 times as rarely.");
  const Signal cycle = tally(in.m, "adaptive_slice_cycle", 6, ones(1), zeros(1));
  const Signal pauses = any(stride) & (limit < in.s.core_warps) & any(cycle);
  const Signal admitted = only_if(any(shared.share), shared.admitted);
  return {.order = Order::round_robin,
          .allowed = admitted | ~in.watched.next_is_load,
          .admitted = admitted,
          .report = concat({in.watched.issue["valid"], shared.report.resize(report_bits - 1)}),
          .pauses_slices = pauses};
}

}  // namespace heddle::gen
