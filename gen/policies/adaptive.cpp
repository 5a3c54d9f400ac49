#include "gen/policies/throttle.h"

namespace heddle::gen {
namespace {

// Below this many warps, one more or less decides whether their lines fit in the cache.
constexpr int few_warps = 8;

// Whether the L1 missed, a cycle ago, a line that it had fetched not long before. The table has
// room for eight times the cache's lines, 1024 at most, and is cleared as the kernel starts.
Signal refetches(const PolicyInputs& in) {
  Module& m = in.m;
  const int bits = std::min(10, index_bits(in.s.ways * in.s.sets) + 3);
  const Signal& line = in.l1["line"];
  const Signal tag = concat({ones(1), line.slice(bits, 8)});
  const Ram fetched = m.ram("adaptive_fetched", {.width = tag.width(), .depth = 1 << bits});
  const Signal cleared = m.reg("adaptive_cleared", {.width = bits + 1, .reset = 0});
  const Signal is_clear = cleared[bits];
  m.when(~is_clear, [&] { cleared.next(cleared + 1); });

  const Signal records = m.let("adaptive_records", is_clear & in.l1["miss"]);
  const Signal place = m.let("adaptive_place", line.slice(0, bits) ^ line.slice(bits, bits));
  m.when(~is_clear | records, [&] {
    fetched[mux(is_clear, place, cleared.slice(0, bits))].next(only_if(is_clear, tag));
  });
  const Bundle probe =
      m.stage("adaptive_probe", records, {{"found", fetched[place]}, {"tag", tag}});
  return m.let("adaptive_refetches",
               m.delay("adaptive_probed", records) & (probe["found"] == probe["tag"]));
}

// What an interval was like. All but `ends` are meaningful only as it ends.
struct Verdict {
  Signal ends;
  Signal computes;   // Instructions issued in a quarter of the cycles: memory is not the trouble.
  Signal thrashes;   // The LSU stalled, and lines were fetched again.
  Signal collapses;  // Most reads were refetches by loads of several lines.
  Signal is_full;    // The LSU was hardly ever idle.
  Signal has_slack;
};

Verdict judge(const PolicyInputs& in, const Signal& issues) {
  Module& m = in.m;
  const Signal length = in.tuning["adaptive_interval"];
  const Signal ends = every(m, "adaptive", length);
  const auto count = [&](const std::string& name, const Signal& event) {
    return tally(m, "adaptive_" + name, length.width(), event, ends);
  };
  const Signal reads = in.l1["hit"] | in.l1["miss"] | in.l1["merge"];
  const Signal refetch = refetches(in);
  const Signal lost = count("lost", refetch);
  const Signal scattered =
      count("scattered", refetch & m.delay("adaptive_is_later", ~in.l1["first"]));
  const Signal served = count("served", reads);
  const Signal stalled = count("stalled", in.l1["stall"]);
  const Signal busy = count("busy", reads | in.l1["stall"]);
  const Signal computes = m.let("adaptive_computes", count("issued", issues) > divided(length, 4));
  return {
      .ends = ends,
      .computes = computes,
      .thrashes = m.let("adaptive_thrashes", ~computes & (lost >= in.tuning["adaptive_refetches"]) &
                                                 (stalled >= in.tuning["adaptive_stalls"])),
      .collapses = m.let("adaptive_collapses", scattered > divided(served, 2)),
      .is_full = busy >= length - divided(length, 16),
      .has_slack = computes | (busy < in.tuning["adaptive_busy"])};
}

// Searches for the most warps that do not thrash.
void steer(const PolicyInputs& in, const Verdict& interval, const Signal& limit,
           const Signal& resident) {
  Module& m = in.m;
  m.comment("A raise to `ceiling` last ended in thrashing, so the next waits for `patience`.");
  const Signal ceiling = m.reg("adaptive_ceiling", {.width = limit.width(), .reset = 0});
  const Signal patience = m.reg("adaptive_patience", {.width = 7, .reset = 3});
  const Signal waited = m.reg("adaptive_waited", {.width = 7, .reset = 0});
  const Signal raised = m.reg("adaptive_raised", {.reset = 0});
  const Signal thrashed = m.reg("adaptive_thrashed", {.reset = 0});
  const Signal is_few = m.let("adaptive_is_few", limit.resize(8) < few_warps);

  const auto lower = [&] {
    const Signal running = m.let("adaptive_running", minimum(limit, resident));
    const Signal fewer = m.let("adaptive_fewer", mux(interval.collapses, divided(running, 2),
                                                     fewer_by(running, divided(running, 16))));
    limit.next(mux(fewer < in.s.partitions, in.s.partitions, fewer));
    waited.next(0);
    raised.next(0);
    m.when(raised & is_few, [&] {
      ceiling.next(limit);
      patience.next(concat({patience.slice(0, 5), ones(2)}));
    });
  };
  const auto raise = [&] {
    limit.next(limit + only_if(~is_few, divided(limit, 4)) + 1);
    waited.next(0);
    raised.next(1);
    m.when(limit == ceiling, [&] { patience.next(3); });
  };
  m.when(interval.ends, [&] {
    thrashed.next(interval.thrashes);
    m.when(interval.thrashes, [&] {
       // A burst of misses, as when a warp starts, can spoil one interval.
       m.when(thrashed | interval.collapses | interval.is_full, lower);
     }).else_when(interval.has_slack & (limit < in.s.core_warps), [&] {
      m.when(interval.computes | (limit + 1 != ceiling) | (waited >= patience), raise)
          .otherwise([&] { waited.next(waited + 1); });
    });
  });
}

}  // namespace

// Heddle's own policy: greedy-then-oldest, in which only the oldest warps of the core may load. It
// lowers their number while the L1 fetches lines again and the LSU stalls for it, and raises it
// while the LSU has slack. A kernel that loses no lines runs exactly as under gto.
Policy adaptive(const PolicyInputs& in) {
  const Signal limit = core_limit(in, "adaptive");
  const SharedLimit shared = share_limit(in, "adaptive", limit);
  const Signal issues = reported(in, report_bits - 1);
  steer(in, judge(in, issues), limit, shared.resident);
  return {.order = Order::oldest_first,
          .greedy = true,
          .allowed = shared.admitted | ~in.watched.next_is_load,
          .admitted = shared.admitted,
          .report = concat({in.watched.issue["valid"], shared.report.resize(report_bits - 1)})};
}

}  // namespace heddle::gen
