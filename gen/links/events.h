// What the counters count, and where it happens.
#pragma once

#include "gen/links/shape.h"

namespace heddle::gen {

// Those before `clock` lie within a core.
enum class EventSource : uint8_t {
  issue_slot,
  lanes,
  policy,
  branches,
  lsu,
  icache,
  port,
  clock,
  groups,
  bus,
  l2
};

struct Event {
  std::string name;
  uint32_t offset;  // Of its counter's register.
  EventSource source;
  int most_per_source = 1;  // In a cycle, from one core, bank or channel.
  int most = 1;             // From all of them.

  [[nodiscard]] bool is_of_core() const { return source < EventSource::clock; }
};

// One for each counter, in the order of their registers. Those of plugins come last.
std::vector<Event> counted_events(const Shape& s);

}  // namespace heddle::gen
