#include "gen/core/units.h"
#include "gen/links/events.h"

namespace heddle::gen {
namespace {

void collect_faults(Module& m, const Shape& s) {
  std::vector<Bundle> faults;
  for (int p = 0; p < s.partitions; ++p) {
    const Bundle own = m.input(partition_prefix(p) + "control_fault", fault_link(s, s.warp_bits));
    faults.push_back(own.with({{"warp", concat({own["warp"], constant(s.partition_bits, p)})}}));
  }
  for (const char* name : {"access_fault", "fill_fault"})
    faults.push_back(m.input(name, fault_link(s, s.core_warp_bits)));
  sort_faults(m, s, "", faults);
}

// What one source adds to a counter of slot k.
using Share = std::function<Signal(int k)>;

std::vector<Share> shares_of(Module& m, const Shape& s, const Event& event, int& cause) {
  const std::string name = "event_" + event.name;
  const auto tagged = [](const Signal& amount, const Signal& slot) -> Share {
    return [=](int k) { return only_if(slot == k, amount); };
  };
  if (event.source == EventSource::lsu)
    return {tagged(m.input(name, count_bits(event.most_per_source)),
                   m.wire("passed_slot", s.slot_bits))};
  if (event.source == EventSource::icache)
    return {tagged(m.input(name), m.input("filling_slot", s.slot_bits))};
  std::vector<Share> shares;
  const int bit = event.name == "issued" ? 0 : event.name == "other_kernel" ? 1 : cause;
  if (event.source == EventSource::issue_slot && bit == cause) ++cause;
  for (int p = 0; p < s.partitions; ++p) {
    const std::string from = partition_prefix(p);
    if (event.source == EventSource::issue_slot) {
      shares.emplace_back([&m, from, bit](int k) {
        const Signal holds = m.wire({from + "causes", k}, slot_cause_count);
        return holds[bit] & none(holds.slice(0, bit));
      });
    } else if (event.source == EventSource::policy) {
      shares.emplace_back([amount = m.input(from + name)](int) { return amount; });
    } else if (event.source == EventSource::lanes) {
      shares.push_back(tagged(m.input(from + name, count_bits(s.lanes)),
                              m.input(from + "lanes_slot", s.slot_bits)));
    } else {
      shares.push_back(
          tagged(m.input(from + name), m.wire(from + "control_fault_slot", s.slot_bits)));
    }
  }
  return shares;
}

}  // namespace

void kernel_accounts(Module& m, const Shape& s) {
  m.describe(
      "Kernel accounts: sorts the core's faults, and the events for the counters, by kernel "
      "slot.\n\n"
      "Latency: one cycle, but none for the events of a lone core and slot.\nHazards: a slot's "
      "events mean nothing while it does not run.");
  collect_faults(m, s);
  const Signal running = m.input("kernels_running", s.slots);
  m.input("passed_slot", s.slot_bits);
  for (int p = 0; p < s.partitions; ++p) {
    for (int k = 0; k < s.slots; ++k)
      m.input({partition_prefix(p) + "causes", k}, slot_cause_count);
  }
  std::vector<std::pair<Event, std::vector<Share>>> events;
  int cause = 2;
  for (const Event& event : counted_events(s)) {
    if (event.source < EventSource::port) events.emplace_back(event, shares_of(m, s, event, cause));
  }
  for (int k = 0; k < s.slots; ++k) {
    m.when(running[k], [&] {
      for (const auto& [event, shares] : events) {
        const std::string name = for_slot(k) + "event_" + event.name;
        const int width = count_bits(event.most_per_source);
        const auto reset = static_cast<uint64_t>(event.name == "no_warp" ? s.partitions : 0);
        Signal sum = zeros(width);
        for (const Share& share : shares) sum = sum + share(k).resize(width);
        if (s.cores * s.slots == 1) {
          m.output(name, sum);
        } else {
          m.output(name, m.reg(name, {.width = width, .reset = reset})).next(sum);
        }
      }
    });
  }
}

}  // namespace heddle::gen
