#include "gen/config/plugins.h"
#include "gen/uncore/register_map.h"

namespace heddle::gen {
namespace {

// The registers of the queue that queue_select names.
void hold_queues(Module& m, const Shape& s, RegisterMap& map) {
  const Signal selected = map.hold(Register::queue_select, "queue_select", 0, s.queue_bits);
  const auto plain = [&](Register offset, const std::string& name, int width, int low = 0,
                         int bias = 0) {
    const Signal parts = m.output(name, m.reg(name, {.width = s.queues * width, .reset = 0}));
    const Signal own = part_of(parts, s.queues, selected);
    const Signal shown = m.let(name + "_shown", concat({bias == 0 ? own : own + bias, zeros(low)}));
    const Signal given = map.merged(shown).slice(low, width);
    m.when(map.written(offset),
           [&] { set_part(m, parts, s.queues, selected, bias == 0 ? given : given - bias); });
    map.show(offset, shown);
  };
  m.comment("Each of these has a part for every queue. A ring's mask is its size less one.");
  plain(Register::queue_base, "ring_bases", address_bits - 6, 6);
  plain(Register::queue_size, "ring_masks", queue_index_bits, 0, 1);
  plain(Register::doorbell, "ring_doorbells", queue_index_bits);
  plain(Register::queue_groups, "setting_groups", count_bits(s.target.groups));
  plain(Register::queue_issue_quota, "setting_issue", issue_quota_bits);
  plain(Register::queue_memory_limit, "setting_memory", memory_limit_bits);
  plain(Register::queue_bandwidth, "setting_bandwidth", bandwidth_bits);
  map.show(Register::read_index,
           part_of(m.input("read_indexes", s.queues * queue_index_bits), s.queues, selected));

  m.output("abort",
           m.delay("abort", only_if(map.ones_written(Register::control, 1), ones(s.queues)) |
                                map.ones_written(Register::queues_abort, s.queues)));
  const Signal busy = m.input("queues_busy", s.queues);
  map.show(Register::queues_busy, busy);
  map.show(Register::status, concat({any(m.input("kernels_faulted", s.slots)), any(busy)}));
}

// The registers of the slot that slot_select names.
void show_slots(Module& m, const Shape& s, RegisterMap& map) {
  const Signal selected =
      m.output("slot_select", map.hold(Register::slot_select, "slot_select", 0, s.slot_bits));
  std::vector<Bundle> slots;
  slots.reserve(static_cast<size_t>(s.slots));
  for (int k = 0; k < s.slots; ++k) {
    slots.push_back(
        m.input(slot_prefix(k) + "status", slot_status_layout(s))
            .with(m.input(slot_prefix(k) + "packet",
                          Layout{{"queue", s.queue_bits}, {"number", queue_index_bits}})));
  }
  const auto own = [&](const char* name) {
    return m.let(std::string("slot_") + name, choose(selected, s.slots, [&](int k) {
                   return slots[static_cast<size_t>(k)][name];
                 }));
  };
  map.show(Register::fault_cause, own("cause"));
  map.show(Register::fault_pc, own("pc"));
  map.show(Register::fault_address, own("address"));
  map.show(Register::fault_source, concat({own("slot").resize(8), own("core").resize(8),
                                           own("warp").resize(8), own("lane").resize(8)}));
  m.output("faults_cleared",
           only_if(map.lowest_byte_written(Register::fault_cause), one_hot(selected, s.slots)));
  const Signal start = own("start_cycle");
  map.show(Register::start_cycle_low, start);
  map.show(Register::start_cycle_high, start.from(32));
  map.show(Register::slot_packet, concat({own("queue"), own("number")}));
  map.show(
      Register::slot_groups,
      part_of(m.input("groups_granted", s.slots * count_bits(s.target.groups)), s.slots, selected));
  map.show(Register::slots_running, m.input("kernels_running", s.slots));

  const Signal ending = m.input("kernels_ending", s.slots);
  const Signal ended = m.reg("slots_ended", {.width = s.slots, .reset = 0});
  ended.next(ending | (ended & ~map.ones_written(Register::slots_ended, s.slots)));
  map.show(Register::slots_ended, ended);
  m.output("slots_held", only_if(map.hold(Register::hold_slots, "hold_slots", 0, 1), ended));
}

}  // namespace

void shared_registers(Module& m, const Shape& s) {
  m.describe(
      "Control registers: the AXI4-Lite port. A write changes the bytes that it has "
      "strobes for. Those of a queue, a kernel slot or a core are reached through a select "
      "register.\n\n"
      "Latency: two cycles for a write and three for a read, one of each at a time. A counter is "
      "read when its turn comes.\n"
      "Hazards: the halves of a 64-bit value that is changing are read at different times.");
  RegisterMap map(m, s);
  map.hold_bases();
  map.hold_scheduling();
  hold_queues(m, s, map);
  show_slots(m, s, map);
  map.setting(Register::sharing, "sharing", 0, 2, sharing_register(s.config));
  map.setting(Register::protection, "protection", 0, 2, protection_register(s.config));
  Signal changes = map.written(Register::sharing);
  for (const Register offset : {Register::queue_groups, Register::queue_issue_quota,
                                Register::queue_memory_limit, Register::queue_bandwidth}) {
    changes = changes | map.written(offset);
  }
  m.output("settings_changed", m.delay("settings_changed", changes));
  map.interrupt();

  const Signal core = map.hold(Register::debug_core, "debug_core", 0, s.core_bits);
  Bundle probe = blank(probe_link(s));
  for (int c = 0; c < s.cores; ++c)
    probe = mux(core == c, m.input(core_prefix(c) + "debug", probe_link(s)), probe);
  map.show_warp(m.let("probed", probe));
  map.count_cycles();
  map.answer_reads();
}

}  // namespace heddle::gen
