#include "gen/core/units.h"
#include "gen/links/events.h"
#include "gen/uncore/units.h"
#include "isa/counters.h"

namespace heddle::gen {
namespace {

// The bundles that start with prefix(0), prefix(1) …
std::set<std::string> numbered(std::string (*prefix)(int), int count) {
  std::set<std::string> names;
  for (int i = 0; i < count; ++i) names.insert(prefix(i).substr(0, prefix(i).size() - 1));
  return names;
}

std::set<std::string> operator+(std::set<std::string> names, std::set<std::string> more) {
  names.merge(more);
  return names;
}

// What a tile hears alike with the others.
std::set<std::string> heard_by_tiles(const Shape& s) {
  return numbered(slot_prefix, s.slots) + numbered(bank_prefix, s.l2_banks) +
         std::set<std::string>{"clock",           "tuning",        "kernel",
                               "kernels_running", "kernels_dying", "kernels_dispatching",
                               "quota",           "protection",    "share_limits",
                               "flush",           "probe_valid",   "debug_warp",
                               "write_done",      "atomic_result", "atomics_accepted"};
}

void add_slots(Module& m, const Shape& s) {
  for (int k = 0; k < s.slots; ++k) {
    const std::string own = slot_prefix(k);
    m.wire(own + "slot_id", s.slot_bits).drive(k);
    add_unit(m, s, "kernel_slot", kernel_slot,
             {.prefix = own,
              .shared = {"admit", "clock", "kernels_ending", "faults_cleared", "queues_aborting",
                         "packets_quiet", "write_done", "signals"}});
    const auto of_cores = [&](const char* name) {
      return gather(s.cores, [&](int c) { return m.wire(core_prefix(c) + name, s.slots)[k]; });
    };
    m.wire(own + "asked_by", s.cores).drive(of_cores("asks"));
    m.wire(own + "at_work").drive(any(of_cores("slots_at_work")));
    const Layout fault = fault_link(s, s.core_warp_bits);
    m.wire(own + "memory_fault", fault).drive(m.wire(for_slot(k) + "fault", fault));
    for (int c = 0; c < s.cores; ++c)
      m.wire(own + core_prefix(c) + "fault", fault)
          .drive(m.wire(core_prefix(c) + for_slot(k) + "fault", fault));
  }
  for (const std::string flag :
       {"running", "dying", "faulted", "has_groups", "dispatching", "claiming", "settled"}) {
    m.wire("kernels_" + flag, s.slots).drive(gather(s.slots, [&](int k) {
      return m.wire(slot_prefix(k) + flag);
    }));
  }
  for (const Field& field : segments_layout(s)) {
    m.wire("kernel_" + field.name, s.slots * field.width).drive(gather(s.slots, [&](int k) {
      return m.wire(slot_prefix(k) + "segments_" + field.name, field.width);
    }));
  }
  m.output("trace_kernels_running", m.wire("kernels_running", s.slots));
  m.output("trace_kernels_dying", m.wire("kernels_dying", s.slots));
}

// One slot's events, from all cores and banks.
Signal total(Module& m, const Shape& s, const Event& event, int k) {
  const std::string name = "event_" + event.name;
  if (event.source == EventSource::bus) return m.wire(for_slot(k) + name);
  Signal sum = zeros(count_bits(event.most));
  for (int i = 0; i < event.most / event.most_per_source; ++i) {
    if (event.is_of_core()) {
      sum = sum + m.wire(core_prefix(i) + for_slot(k) + name, count_bits(event.most_per_source))
                      .resize(sum.width());
    } else if (s.config.l2.enabled) {
      sum = sum + (m.wire(bank_prefix(i) + name) &
                   (m.wire(bank_prefix(i) + "event_slot", s.slot_bits) == k))
                      .resize(sum.width());
    }
  }
  return sum;
}

void add_counters(Module& m, const Shape& s) {
  for (int k = 0; k < s.slots; ++k) {
    add_unit(m, s, "counters", counters,
             {.prefix = slot_prefix(k), .shared = {"counter_index", "counter_asked"}});
    for (const Event& event : counted_events(s)) {
      if (event.source == EventSource::clock || event.source == EventSource::groups) continue;
      m.wire(slot_prefix(k) + "event_" + event.name, count_bits(event.most))
          .drive(total(m, s, event, k));
    }
  }
  for (const Field& field : Layout{{"counter_value", counter_bits}, {"counter_shown", 1}}) {
    m.wire(field.name, field.width)
        .drive(choose(m.wire("slot_select", s.slot_bits), s.slots,
                      [&](int k) { return m.wire(slot_prefix(k) + field.name, field.width); }));
  }
}

void add_memory(Module& m, const Shape& s) {
  const std::set<std::string> cores = numbered(core_prefix, s.cores);
  std::set<std::string> ports =
      cores + numbered(slot_prefix, s.slots) +
      std::set<std::string>{"for",    "line",  "atomic", "atomics", "code",        "write",
                            "writes", "event", "port",   "signals", "trace_signal"};
  for (int b = 0; s.config.l2.enabled && b < s.l2_banks; ++b) {
    m.wire(bank_prefix(b) + "bank_id", s.l2_bank_bits).drive(b);
    add_unit(m, s, "l2_bank", l2_bank,
             {.prefix = bank_prefix(b),
              .shared = cores + std::set<std::string>{"memory", "flush"},
              .leading = "trace_"});
    ports.insert(bank_prefix(b) + "outgoing");
  }
  m.instance("u_memory_arbiter", "memory_arbiter", [&](Module& inner) { memory_arbiter(inner, s); },
             {.prefix = s.config.l2.enabled ? "memory_" : bank_prefix(0),
              .shared = ports,
              .leading = "trace_"});
  add_unit(m, s, "memory_port", memory_port);
}

}  // namespace

void tile(Module& m, const Shape& s) {
  m.describe(
      "Tile: a core, with what starts its work-groups and what joins it to the crossbar.\n\n"
      "kernel slots > group placer > warp starter > core > core port > L2 banks or memory arbiter");
  add_unit(m, s, "group_placer", group_placer);
  add_unit(m, s, "warp_starter", warp_starter);
  add_unit(m, s, "core", core);
  add_unit(m, s, "core_port", core_port);
  m.output("slots_at_work", m.wire("kernels_present", s.slots) | m.wire("slots_writing", s.slots));
  m.export_nets(heard_by_tiles(s) + std::set<std::string>{"core_id", "permitted", "asks", "debug",
                                                          "for", "code", "outgoing", "takes_answer",
                                                          "atomic_opcode", "atomic_word",
                                                          "atomic_b", "atomic_c", "trace"});
}

void shared_gpu(Module& m, const Shape& s) {
  add_unit(m, s, "shared_registers", shared_registers);
  add_unit(m, s, "command_processor", command_processor);
  add_slots(m, s);
  add_unit(m, s, "sharing_control", sharing_control);
  const Signal idle = m.reg("tiles_reset", {.reset = 1});
  idle.next(none(m.wire("kernels_running", s.slots)));
  for (int c = 0; c < s.cores; ++c) {
    m.wire(core_prefix(c) + "core_id", s.core_bits).drive(c);
    add_unit(m, s, "tile", tile,
             {.prefix = core_prefix(c),
              .shared = heard_by_tiles(s),
              .reset = "tiles_reset",
              .leading = "trace_"});
  }
  add_memory(m, s);
  add_counters(m, s);
  m.export_nets({"s_axil", "m_axi", "irq", "trace"});
}

}  // namespace heddle::gen
