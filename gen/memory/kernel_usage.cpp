#include "gen/memory/kernel_usage.h"

namespace heddle::gen {
namespace {

// The most events that one of the kernel's instructions has had lately. Each that has fewer lowers
// it by one.
Signal recent_most(Module& m, const Shape& s, const Usage& use, const std::string& name,
                   const Signal& event) {
  const int width = count_bits(s.lanes);
  const Signal so_far = m.reg(use.prefix + name + "_so_far", {.width = width, .reset = 0});
  Signal most = m.reg(use.prefix + "most_" + name, {.width = width, .reset = 0});
  m.when(use.line | use.last, [&] {
    const Signal count = m.let(use.prefix + name, so_far + event.resize(width));
    so_far.next(only_if(~use.last, count));
    m.when(use.last, [&] { most.next(mux(count >= most, count, most - 1)); });
  });
  return most;
}

}  // namespace

int lsu_places(const Shape& s) {
  // Every load that a scoreboard allows may wait in the replay queue.
  const int replayed = s.has_replay_queue ? s.core_warps * s.entries : 0;
  return s.partitions * (s.config.lsu.queue + 2) + front_places + replayed;
}

std::vector<Usage> follow_kernels(Module& m, const Shape& s, const std::vector<Signal>& grants) {
  const Bundle passed =
      m.input("passed", Layout{{"slot", s.slot_bits}, {"refused", 1}, {"last", 1}});
  const Bundle finished = m.input("finished", Layout{{"valid", 1}, {"slot", s.slot_bits}});
  const Bundle event =
      m.input("event_l1", Layout{{"hits", 1}, {"misses", 1}, {"merges", 1}, {"writes", 1}});
  const int flight_bits = std::max(memory_limit_bits, count_bits(s.core_warps * s.entries));
  std::vector<Usage> uses;
  for (int k = 0; k < s.slots; ++k) {
    const std::string own = slot_prefix(k);
    const Signal its = passed["slot"] == k;
    const Signal granted = m.let(
        own + "granted",
        count_ones(gather(s.partitions, [&](int p) { return grants[static_cast<size_t>(p)][k]; })));
    const auto until = [&](const char* name, int bits, const Signal& leaves) {
      const Signal before = m.reg(own + "was_" + name, {.width = bits, .reset = 0});
      Signal now = m.let(own + name, before + granted.resize(bits) - leaves.resize(bits));
      before.next(now);
      return now;
    };
    const Signal last = its & passed["last"];
    uses.push_back(
        {.prefix = own,
         .granted = granted,
         .in_flight = until("in_flight", flight_bits, finished["valid"] & (finished["slot"] == k)),
         .queued = until("queued", count_bits(lsu_places(s)), last),
         .line = its & any(event.pack()),
         .last = last,
         .missed = its & event["misses"],
         .sent = its & (event["misses"] | event["writes"]),
         .refused = its & passed["refused"]});
  }
  return uses;
}

Forecast forecast(Module& m, const Shape& s, const std::vector<Usage>& uses, const Signal& binds) {
  const int width =
      count_bits(lsu_places(s)) + count_bits(std::max(s.lanes, s.config.l1.mshrs)) + 1;
  const Signal free = m.input("l1_free_mshrs", count_bits(s.config.l1.mshrs)).resize(width);
  const auto set = [&](const char* name) { return m.reg(name, {.width = s.slots, .reset = 0}); };
  Forecast sets{set("wide"), set("crowded"), set("lacking"), set("lacking_if_cold")};
  for (const Signal& each : {sets.wide, sets.crowding, sets.lacking, sets.lacking_if_cold})
    each.next(0);
  for (int k = 0; k < s.slots; ++k) {
    const Usage& use = uses[static_cast<size_t>(k)];
    const Signal lines = recent_most(m, s, use, "further_lines", ~use.last).resize(width);
    const Signal misses = recent_most(m, s, use, "misses", use.missed).resize(width);
    m.when(binds, [&] {
      sets.wide[k].next(lines > s.lanes / 4);
      sets.crowding[k].next(scale(lines, use.queued) >= s.lanes);
      sets.lacking[k].next(any(use.in_flight) &
                           (scale(misses, use.queued) + misses.from(1).resize(width) > free));
      sets.lacking_if_cold[k].next(any(use.in_flight) & (lines >= free));
    });
  }
  m.comment("The latest grants are not in `crowded` yet.");
  const Signal granted =
      for_each_kernel(uses, [](const Usage& use, int) { return any(use.granted); });
  sets.crowding = m.let("crowding", sets.crowding | (sets.wide & granted));
  return sets;
}

}  // namespace heddle::gen
