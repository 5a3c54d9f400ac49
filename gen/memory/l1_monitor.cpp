#include "gen/memory/units.h"

namespace heddle::gen {
namespace {

// The warps that have a load waiting in an MSHR, partition by partition.
void track_waiting(Module& m, const Shape& s, const Signal& misser, const Signal& replayed) {
  const Signal misses = m.input("pass_misses");
  const Signal replays = m.input("replay_starts");
  const Signal waiting =
      m.output("l1_awaited_by", m.reg("l1_awaited_by", {.width = s.core_warps, .reset = 0}));
  const Ram counts =
      m.ram("counts", {.width = count_bits(int64_t{s.config.l1.mshrs} * s.config.l1.merges),
                       .depth = s.core_warps});
  m.comment("A miss and a replay never share a cycle.");
  m.when(misses | replays, [&] {
    const Signal warp = m.let("warp", mux(replays, replayed, misser));
    const Signal in_partition =
        m.let("in_partition", one_hot(warp.from(s.partition_bits), s.warps));
    const Signal member =
        m.let("member", gather(s.partitions, [&](int k) {
                return only_if(warp.slice(0, s.partition_bits) == k, in_partition);
              }));
    const Signal count =
        m.let("count", count_step(only_if(any(waiting & member), counts[warp]), misses, replays));
    counts[warp].next(count);
    waiting.next((waiting & ~member) | only_if(any(count), member));
  });
}

// Keeps each way's line once more, with the warp that asked for it first.
void track_evictions(Module& m, const Shape& s, const Signal& replayed) {
  const Bundle fill =
      m.input("fill", Layout{{"keeps", 1}, {"line", s.line_bits}, {"set", s.set_bits}});
  const Signal way = m.input("tags_way", s.way_bits);
  const Signal emptying = m.input("tags_emptying");
  const Signal cursor = m.reg("cursor", {.width = s.set_bits, .reset = 0});
  m.when(emptying, [&] { cursor.next(next_around(cursor, s.sets)); });

  m.comment("The first load of a line is on offer in the cycle after its fill.");
  const Signal filled = m.delay("filled", fill["keeps"]);
  const Bundle place = m.stage("filled", fill["keeps"], fill.with({{"way", way}}));
  const Signal at = concat({place["way"], place["set"]});
  const Table owners(m, "owners", {{"warp", s.core_warp_bits}, {"line", s.line_bits}},
                     s.ways * s.sets);
  const Ram occupied = m.ram("occupied", {.width = s.ways, .depth = s.sets});
  const Signal ways = m.let("ways", occupied[place["set"]]);
  m.when(filled, [&] { owners.write(at, {{"warp", replayed}, {"line", place["line"]}}); });
  m.when(filled | emptying, [&] {
    occupied[mux(emptying, cursor, place["set"])].next(
        only_if(~emptying, ways | one_hot(place["way"], s.ways)));
  });
  m.output("l1_evicts", m.delay("l1_evicts", filled & ways[place["way"]]));
  const Bundle evicted = owners.read_next("evicted", filled, at);
  m.output("l1_evicted", evicted.layout(), evicted);
}

}  // namespace

void l1_monitor(Module& m, const Shape& s) {
  m.describe(
      "L1 monitor: tells the scheduling policies whose load read which line, who waits for a miss, "
      "and whose line was evicted.\n\n"
      "Latency: one cycle, and two for an eviction. Hazards: none; it disturbs nothing.");
  const Bundle pass = m.input(
      "pass",
      Layout{{"valid", 1}, {"first", 1}, {"warp", s.core_warp_bits}, {"line", s.line_bits}});
  const Signal replayed = m.input("replay_warp", s.core_warp_bits);
  const Bundle read = m.stage("l1", pass["valid"], pass.without("valid"));
  m.output("l1", read.layout(), read);
  m.output("l1_merge", m.input("event_l1_merges"));

  const int mshrs = s.config.l1.mshrs;
  const Signal free = m.output(
      "l1_free_mshrs", m.reg("l1_free_mshrs", {.width = count_bits(mshrs), .reset = mshrs}));
  const Signal updates = s.has_updates ? m.input("line_request_updates") : zeros(1);
  free.next(count_step(free, m.input("fill_starts"), m.input("event_l1_misses") | updates));
  track_waiting(m, s, pass["warp"], replayed);
  track_evictions(m, s, replayed);
}

}  // namespace heddle::gen
