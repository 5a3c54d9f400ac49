#include "gen/uncore/register_map.h"

namespace heddle::gen {
namespace {

// The registers of the queue that queue_select names.
void hold_queues(Module& m, const Shape& s, RegisterMap& map) {
  const Signal selected = map.hold(Register::queue_select, "queue_select", 0, s.queue_bits);
  const auto each = [&](Register offset, const char* name, int low, int width, uint64_t reset = 0) {
    m.output(name, map.hold(offset, name, low, width, reset, selected, s.queues));
  };
  each(Register::queue_base, "ring_bases", 6, address_bits - 6);
  each(Register::queue_size, "ring_sizes", 0, queue_index_bits, 1);
  each(Register::doorbell, "ring_doorbells", 0, queue_index_bits);
  map.show(Register::read_index,
           part_of(m.input("read_indexes", s.queues * queue_index_bits), s.queues, selected));
  m.output("abort",
           m.delay("abort", only_if(map.ones_written(Register::control, 1), ones(s.queues)) |
                                map.ones_written(Register::queues_abort, s.queues)));
  const Signal busy = m.input("queues_busy", s.queues);
  map.show(Register::queues_busy, busy);
  Signal dropping;
  if (s.has_l2) {
    map.setting(Register::l2_stale_first, "stale_first", s.line_offset_bits, s.line_bits);
    map.setting(Register::l2_stale_last, "stale_last", s.line_offset_bits, s.line_bits);
    m.output("range_stale", m.delay("range_stale", map.written(Register::l2_stale_last)));
    dropping = m.input("range_pending");
  }
  map.show(Register::status,
           concat({dropping, any(m.input("kernels_faulted", s.slots)), any(busy)}));
  if (!s.signals) return;

  each(Register::queue_groups, "setting_groups", 0, count_bits(s.target.groups));
  each(Register::queue_issue_quota, "setting_issue", 0, issue_quota_bits);
  each(Register::queue_memory_limit, "setting_memory", 0, memory_limit_bits);
  each(Register::queue_bandwidth, "setting_bandwidth", 0, bandwidth_bits);
  map.setting(Register::sharing, "sharing", 0, 2, sharing_register(s.config));
  map.setting(Register::protection, "protection", 0, 2, protection_register(s.config));
  Signal changes = map.written(Register::sharing);
  for (const Register offset : {Register::queue_groups, Register::queue_issue_quota,
                                Register::queue_memory_limit, Register::queue_bandwidth}) {
    changes = changes | map.written(offset);
  }
  m.output("settings_changed", m.delay("settings_changed", changes));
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
    if (s.chains)
      slots.back() = slots.back().with(m.input(slot_prefix(k) + "next", chain_layout()));
  }
  const auto own = [&](const std::string& name) {
    return choose(m, "slot_" + name, selected, s.slots,
                  [&](int k) { return slots[static_cast<size_t>(k)][name]; });
  };
  map.show(Register::fault_cause, own("cause"));
  map.show(Register::fault_pc, own("pc"));
  map.show(Register::fault_address, own("address"));
  map.show(Register::fault_source, concat({own("slot").resize(8), own("core").resize(8),
                                           own("warp").resize(8), own("lane").resize(8)}));
  m.output("faults_cleared",
           only_if(map.lowest_byte_written(Register::fault_cause), one_hot(selected, s.slots)));
  map.show_wide(Register::start_cycle_low, Register::start_cycle_high, own("start_cycle"));
  if (s.chains)
    map.show(Register::next_packet,
             concat({own("block"), zeros(packet_bits - 1), own("doorbell")}));
  if (!s.signals) {
    m.output("slots_held", zeros(s.slots));
    return;
  }
  map.show(Register::slot_packet, concat({own("queue"), own("number")}));
  map.show(
      Register::slot_groups,
      part_of(m.input("groups_granted", s.slots * count_bits(s.target.groups)), s.slots, selected));
  map.show(Register::slots_running,
           m.input("kernels_running", s.slots) |
               (s.chains ? m.input("kernels_following", s.slots) : zeros(s.slots)));
  const Signal ended = m.reg("slots_ended", {.width = s.slots, .reset = 0});
  ended.next(m.input("kernels_ending", s.slots) |
             (ended & ~map.ones_written(Register::slots_ended, s.slots)));
  map.show(Register::slots_ended, ended);
  m.output("slots_held", only_if(map.hold(Register::hold_slots, "hold_slots", 0, 1), ended));
}

// The registers of the warp that debug_core and debug_warp name.
void show_warp(Module& m, const Shape& s, RegisterMap& map) {
  map.setting(Register::debug_warp, "debug_warp", 0, s.core_warp_bits);
  const Signal core = map.hold(Register::debug_core, "debug_core", 0, s.core_bits);
  Bundle probe = blank(probe_link(s));
  for (int c = 0; c < s.cores; ++c)
    probe = mux(core == c, m.input(s.config.core_prefix(c) + "debug", probe_link(s)), probe);
  probe = m.let("probed", probe);
  m.comment("An idle warp's PC and mask mean nothing.");
  const Bundle warp =
      m.let("warp", mux(probe["state"] == WarpState::idle, blank(probe.layout()), probe));
  map.show(Register::debug_state,
           concat({warp["slot"], warp["depth"].resize(8), warp["state"].resize(8)}));
  map.show(Register::debug_pc, warp["pc"]);
  map.show_wide(Register::debug_mask_low, Register::debug_mask_high, warp["mask"]);
}

}  // namespace

void control_registers(Module& m, const Shape& s) {
  m.describe(
      "Control registers: the AXI4-Lite port. A write changes the bytes that it has strobes for. "
      "Where there are several queues, kernel slots or cores, a select register says whose are "
      "meant.\n\n"
      "Latency: two cycles for a write and three for a read, one of each at a time. A counter is "
      "read when its turn comes.\n"
      "Hazards: the halves of a 64-bit value that is changing are read at different times.");
  RegisterMap map(m, s);
  const Signal low =
      map.hold(Register::memory_base_low, "memory_base_low", page_bits, word_bits - page_bits);
  m.output("memory_base",
           concat({map.hold(Register::memory_base_high, "memory_base_high", 0, word_bits), low}));
  map.setting(Register::memory_mask, "memory_mask", page_bits, address_bits - page_bits,
              low_bits(address_bits - page_bits));
  map.setting(Register::private_base, "private_base", 8, address_bits - 8);
  map.setting(Register::policy, "tuning_policy", 0, 8, policy_number(s.config.scheduler.policy));
  for (const Tuning& row : declarations().parameters) {
    if (!row.is_built(s.config)) continue;
    map.setting(row.offset(), "tuning_" + row.name, 0, row.bits,
                static_cast<uint64_t>(row.of(s.config.scheduler)));
  }
  hold_queues(m, s, map);
  show_slots(m, s, map);
  show_warp(m, s, map);

  const Signal enabled = map.hold(Register::interrupt_enable, "interrupt_enable", 0, 1);
  const Signal pending = m.reg("interrupt_status", {.reset = 0});
  pending.next(m.input("packet_ended") |
               (pending & ~map.ones_written(Register::interrupt_status, 1)));
  map.show(Register::interrupt_status, pending);
  m.output("irq", enabled & pending);

  const Signal clock = m.output("clock", m.reg("clock", {.width = 64, .reset = 0}));
  clock.next(clock + 1);
  map.show_wide(Register::clock_low, Register::clock_high, clock);
  map.answer_reads();
}

}  // namespace heddle::gen
