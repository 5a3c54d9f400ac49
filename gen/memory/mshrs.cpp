#include "gen/memory/units.h"

namespace heddle::gen {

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
  const Bundle pass = m.input("pass", Layout{{"valid", 1}, {"line", s.line_bits}, {"enters", 1}});
  const Signal entering_line = m.input("request_line", s.line_bits);
  const Signal refreshes = m.input("tags_stale");
  const Signal misses = m.input("pass_misses");
  const Bundle command = m.input("command", delivery_layout(s));
  const Bundle beat = m.input("line_beat", beat_link(s));
  const Signal starts = m.input("fill_starts");
  const Signal replays = m.input("replay_starts");

  const Signal in_use = m.reg("in_use", {.width = count, .reset = 0});
  const Signal crowded = m.reg("crowded", {.width = count});
  const Signal newest = m.reg("next_free", {.width = index_bits(count), .reset = 0});
  const Signal oldest = m.reg("oldest", {.width = index_bits(count), .reset = 0});
  m.comment(
      "The lines are kept twice: in registers to be searched, and in a RAM to be read in order.");
  const Ram lines = m.ram("lines", {.width = s.line_bits, .depth = count});
  std::vector<Signal> awaited;
  awaited.reserve(static_cast<size_t>(count));
  for (int i = 0; i < count; ++i) awaited.push_back(m.reg({"line", i}, {s.line_bits}));

  m.comment("Like the tags, the lines are searched as a pass enters, and again after any change.");
  const Signal searched =
      m.let("searched", mux(refreshes & pass["valid"], pass["line"], entering_line));
  const Signal found = m.let("found", in_use & gather(count, [&](int i) {
                                        return awaited[static_cast<size_t>(i)] == searched;
                                      }));
  const Bundle search =
      m.stage("search", pass["enters"] | refreshes, {{"matching", found}, {"pending", any(found)}});
  const Signal matching = search["matching"];
  const Signal pending = m.output("mshr_pending", search["pending"]);
  const Signal full = m.reg("full", {.reset = 0});
  m.output("mshr_room", mux(pending, none(matching & crowded), ~full));
  m.output("mshrs_idle", none(in_use));

  const Signal allocated = m.let("allocated", only_if(misses & ~pending, one_hot(newest, count)));
  m.comment(
      "The next free MSHR always holds the pass's line, so taking it is just a matter of "
      "counting.");
  m.when(pass["valid"] & ~full, [&] {
    lines[newest].next(pass["line"]);
    m.when_index(newest, count, [&](int i) { awaited[static_cast<size_t>(i)].next(pass["line"]); });
  });
  m.when(misses & ~pending, [&] {
    newest.next(next_around(newest, count));
    full.next(next_around(newest, count) == oldest);
  });
  m.when(starts, [&] { full.next(0); });
  in_use.next((in_use | allocated) & ~only_if(starts, one_hot(oldest, count)));

  m.comment("Record the load, from the command that its miss became.");
  const Signal recording = m.output("mshr_recording", m.delay("mshr_recording", misses));
  const Bundle record = m.stage(
      "record", misses, {{"joins", pending}, {"at", mux(pending, index_of(matching), newest)}});
  const Ram last_loads = m.ram("last_loads", {.width = index_bits(merges), .depth = count});
  const Table loads(m, "loads", delivery_layout(s), count * merges, false);
  m.when(recording, [&] {
    const Signal load = m.let(
        "load", merges == 1 ? Signal() : only_if(record["joins"], last_loads[record["at"]] + 1));
    loads.write(concat({record["at"], load}), command);
    last_loads[record["at"]].next(load);
    const Signal here = m.let("here", one_hot(record["at"], count));
    crowded.next((crowded & ~here) | only_if(load == merges - 1, here));
  });

  m.comment("Collect the oldest MSHR's line.");
  const Signal waits = m.output("fill_waits", m.reg("fill_waits", {.reset = 0}));
  const Signal data = m.output("fill_data", m.reg("fill_data", {s.line_bytes * 8}));
  const Signal beats = m.reg("beats", {.width = index_bits(s.line_beats), .reset = 0});
  const Bundle fill = m.regs("fill", {{"line", s.line_bits}, {"set", s.set_bits}});
  m.output("fill", fill.layout(), fill);
  const Signal awaited_line = m.output("line_awaited", lines[oldest]);
  // A line of one beat would arrive before `oldest` has moved on to it.
  const Signal ready = m.output("line_beat_ready", s.line_beats == 1 ? ~waits : ~waits | starts);
  m.when(starts, [&] { waits.next(0); });
  m.when(beat["valid"] & ready, [&] {
    m.when_index(beats, s.line_beats,
                 [&](int at) { data.part(at, s.bus_bits).next(beat["data"]); });
    beats.next(next_around(beats, s.line_beats));
    waits.next(beat["last"]);
    fill.next({{"line", awaited_line}, {"set", set_of(s, awaited_line)}});
  });

  m.comment("Replay its loads.");
  const Signal replay_valid = m.output("replay_valid", m.reg("replay_valid", {.reset = 0}));
  const Bundle replaying = m.regs(
      "replaying",
      {{"at", index_bits(count)}, {"load", index_bits(merges)}, {"last", index_bits(merges)}});
  const Signal following = m.let("following", next_around(replaying["load"], merges));
  m.when(starts, [&] {
     oldest.next(next_around(oldest, count));
     replaying.next(
         {{"at", oldest}, {"load", zeros(index_bits(merges))}, {"last", last_loads[oldest]}});
     replay_valid.next(1);
   }).else_when(replays, [&] {
    replaying["load"].next(following);
    replay_valid.next(replaying["load"] != replaying["last"]);
  });
  m.output("replay", delivery_layout(s),
           loads.read_next("replayed", starts | replays,
                           mux(replay_valid, concat({replaying["at"], following}),
                               concat({oldest, zeros(index_bits(merges))}))));
}

}  // namespace heddle::gen
