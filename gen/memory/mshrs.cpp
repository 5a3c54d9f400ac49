#include "gen/memory/line_ring.h"
#include "gen/memory/units.h"

namespace heddle::gen {
namespace {

// The loads that wait for each MSHR, and the place of its last one.
struct Waiters {
  Table loads;
  Ram last;
  Ram bypasses;  // Whether the line is to stay out of the cache, as its first load decides.
};

void record_misses(Module& m, const Shape& s, const LineRing& ring, const Waiters& waiters,
                   const Signal& fills) {
  const int count = s.config.l1.mshrs;
  const int merges = s.config.l1.merges;
  const Bundle pass =
      m.input("pass", Layout{{"valid", 1}, {"line", s.line_bits}, {"enters", 1}, {"misses", 1}});
  const Signal entering_line =
      m.input(s.has_replay_queue ? "entering_line" : "request_line", s.line_bits);
  const Signal refreshes = m.input("tags_stale");
  const Bundle command =
      m.input("command", delivery_layout(s) + Layout{{"bypasses", s.bypass_bits}});

  const Signal recording = m.output("mshr_recording", m.delay("mshr_recording", pass["misses"]));
  const Signal takes = m.reg("takes", {.reset = 0});

  m.comment("Like the tags, the lines are searched as a pass enters, and again after any change.");
  const Signal searched =
      m.let("searched", mux(refreshes & pass["valid"], pass["line"], entering_line));
  m.comment("An update's MSHR is hidden from the search, since its answer is no copy of the line.");
  const Signal hidden = m.reg("hidden", {s.has_updates ? count : 0});
  const Signal hidden_next = m.wire("hidden_next", hidden.width());
  const Signal found = m.let("found", ring.search(searched, takes) & ~hidden_next.resize(count));
  m.comment("The MSHRs that can take no more loads, now and after this cycle.");
  const Signal crowded = m.reg("crowded", {.width = count});
  const Bundle record = m.regs("record", {{"joins", 1}, {"at", index_bits(count)}});
  const Signal load =
      m.let("load", only_if(record["joins"], next_around(waiters.last[record["at"]], merges)));
  const Signal here = m.let("here", only_if(recording, one_hot(record["at"], count)));
  const Signal crowded_next =
      m.let("crowded_next", (crowded & ~here) | only_if(load == merges - 1, here));
  if (s.has_updates) {
    hidden_next.drive((hidden & ~here) | only_if(m.input("line_request_updates"), here));
    hidden.next(hidden_next);
  }
  const Bundle search = m.stage(
      "search", pass["enters"] | refreshes,
      {{"matching", found}, {"pending", any(found)}, {"crowded", any(found & crowded_next)}});
  const Signal pending = m.output("mshr_pending", search["pending"]);
  m.output("mshr_room", mux(pending, ~search["crowded"], ~ring.is_full()));
  m.output("mshrs_idle", ring.is_empty());

  m.comment("A miss is known late, so the next free MSHR gets every pass's line, just in case.");
  m.when(pass["valid"] & ~ring.is_full() & ~takes, [&] { ring.prepare(pass["line"]); });
  takes.next(pass["misses"] & ~pending);
  ring.update(takes, fills);

  m.when(pass["valid"], [&] {
    record.next(
        {{"joins", pending}, {"at", mux(pending, index_of(search["matching"]), ring.next_free())}});
  });
  m.comment("Record the load, from the command that its miss became.");
  m.when(recording, [&] {
    waiters.loads.write(concat({record["at"], load}), command);
    waiters.last[record["at"]].next(load);
    crowded.next(crowded_next);
    if (s.bypass_bits > 0) {
      m.when(~record["joins"], [&] { waiters.bypasses[record["at"]].next(command["bypasses"]); });
    }
  });
}

// Gathers the beats of the oldest MSHR's line.
void collect_line(Module& m, const Shape& s, const LineRing& ring, const Signal& fills) {
  const StreamIn beat(m, "line_beat", beat_link(s));
  const Signal waits = m.output("fill_waits", m.reg("fill_waits", {.reset = 0}));
  const Signal data = m.output("fill_data", m.reg("fill_data", {s.line_bytes * 8}));
  const Signal beats = m.reg("beats", {.width = index_bits(s.line_beats), .reset = 0});
  const Bundle fill = m.regs("fill", {{"line", s.line_bits}, {"set", s.set_bits}});
  m.output("fill", fill.layout(), fill);
  const Signal line = m.let("line_awaited", ring.oldest_line());
  // A line of one beat would arrive before the ring has moved on to it.
  const Signal ready = m.let("has_room", s.line_beats == 1 ? ~waits : ~waits | fills);
  const Signal arrives = beat.accept_if(ready);
  m.when(fills, [&] { waits.next(0); });
  m.when(beat["valid"], [&] {
    m.when_index(beats, s.line_beats, [&](int at) {
      // Only a first beat can find the line before it still waiting.
      m.when(at == 0 ? ready : ones(1), [&] { data.part(at, s.bus_bits).next(beat["data"]); });
    });
  });
  m.output("fill_failed", m.stage("fill", arrives, {{"failed", beat["error"]}})["failed"]);
  m.when(beat["valid"] & beat["last"] & ~waits,
         [&] { fill.next({{"line", line}, {"set", set_of(s, line)}}); });
  m.when(arrives, [&] {
    beats.next(next_around(beats, s.line_beats));
    waits.next(beat["last"]);
  });
}

void replay_loads(Module& m, const Shape& s, const Signal& oldest, const Waiters& waiters,
                  const Signal& fills) {
  const Signal replays = m.input("replay_starts");
  const Signal first = zeros(index_bits(s.config.l1.merges));
  const Signal valid = m.output("replay_valid", m.reg("replay_valid", {.reset = 0}));
  const Bundle replaying = m.regs(
      "replaying", {{"at", oldest.width()}, {"load", first.width()}, {"last", first.width()}});
  const Signal following = m.let("following", next_around(replaying["load"], s.config.l1.merges));
  m.when(fills, [&] {
     replaying.next({{"at", oldest}, {"load", first}, {"last", waiters.last[oldest]}});
     valid.next(1);
   }).else_when(replays, [&] {
    replaying["load"].next(following);
    valid.next(replaying["load"] != replaying["last"]);
  });
  const Signal address = mux(valid, concat({replaying["at"], following}), concat({oldest, first}));
  m.output("replay", delivery_layout(s),
           waiters.loads.read_next("replayed", fills | replays, address));
}

}  // namespace

void mshrs(Module& m, const Shape& s) {
  m.describe(
      "MSHRs: the lines that the L1 is waiting for, each with the loads that want it. Lines come "
      "back in the order in which they were asked for, so the MSHRs form a ring. A line is "
      "collected here, written to the cache, and then its loads are replayed, one a cycle.\n\n"
      "Latency: a load is recorded in the cycle after its miss.\n"
      "Hazards: no miss and no fill may start in that cycle. Passes wait during a replay, so none "
      "can join an MSHR that is being emptied, or evict its line.");
  const int count = s.config.l1.mshrs;
  const int merges = s.config.l1.merges;
  const Signal fills = m.input("fill_starts");
  const LineRing ring(m, s, count);
  const Waiters waiters{
      .loads = Table(m, "loads", delivery_layout(s), count * merges, false, RamStyle::block),
      .last = m.ram("last_loads", {.width = index_bits(merges), .depth = count}),
      .bypasses = m.ram("bypasses", {.width = s.bypass_bits, .depth = count})};
  m.output("fill_bypasses", waiters.bypasses[ring.oldest()]);
  record_misses(m, s, ring, waiters, fills);
  collect_line(m, s, ring, fills);
  replay_loads(m, s, ring.oldest(), waiters, fills);
}

}  // namespace heddle::gen
