#include "gen/links/events.h"

#include "isa/counters.h"

namespace heddle::gen {
namespace {

EventSource source_of(const CounterRow& row) {
  if (row.kind == CounterKind::issue_slot) return EventSource::issue_slot;
  switch (row.counter) {
    case Counter::cycles:
      return EventSource::clock;
    case Counter::lane_instructions:
      return EventSource::lanes;
    case Counter::groups:
      return EventSource::groups;
    case Counter::divergent_branches:
      return EventSource::branches;
    case Counter::icache_misses:
      return EventSource::icache;
    case Counter::bytes_read:
    case Counter::bytes_written:
      return EventSource::bus;
    case Counter::l2_hits:
    case Counter::l2_misses:
      return EventSource::l2;
    case Counter::crossbar_stalls:
      return EventSource::port;
    default:
      return EventSource::lsu;
  }
}

}  // namespace

std::vector<Event> counted_events(const Shape& s) {
  std::vector<Event> events;
  const auto add = [&](std::string_view name, uint32_t offset, EventSource source) {
    Event& event = events.emplace_back(Event{std::string(name), offset, source});
    if (source <= EventSource::branches) event.most_per_source = s.partitions;
    if (source == EventSource::lanes) event.most_per_source *= s.lanes;
    if (name == "global_atomics" && s.has_updates) event.most_per_source = s.beat_lanes;
    const int sources = event.is_of_core()           ? s.cores
                        : source == EventSource::l2  ? s.l2_banks
                        : source == EventSource::bus ? s.channels
                                                     : 1;
    event.most = event.most_per_source * sources;
  };
  for (const CounterRow& row : counter_table) {
    if (s.config.has(row.counter)) add(row.name, counter_offset(row.counter), source_of(row));
  }
  for (const PluginCounter& counter : plugin_counters(s.config))
    add(counter.name, counter.number,
        counter.of == PluginCounter::Of::policy ? EventSource::policy : EventSource::lsu);
  return events;
}

}  // namespace heddle::gen
