#include "tb/check/cycles/register_port.h"

#include <fmt/format.h>

namespace heddle::timing {

namespace {

uint32_t low_half(uint64_t value) { return static_cast<uint32_t>(value); }
uint32_t high_half(uint64_t value) { return static_cast<uint32_t>(value >> 32); }

}  // namespace

RegisterPort::Channel::Channel(const Ports& ports, const std::string& name)
    : valid(port_named(ports, "s_axil_" + name + "valid")),
      ready(port_named(ports, "s_axil_" + name + "ready")) {}

RegisterPort::RegisterPort(const Ports& ports, const Config& config)
    : aw_(ports, "aw"),
      w_(ports, "w"),
      b_(ports, "b"),
      ar_(ports, "ar"),
      r_(ports, "r"),
      awaddr_(port_named(ports, "s_axil_awaddr")),
      wdata_(port_named(ports, "s_axil_wdata")),
      wstrb_(port_named(ports, "s_axil_wstrb")),
      araddr_(port_named(ports, "s_axil_araddr")),
      rdata_(port_named(ports, "s_axil_rdata")),
      irq_(port_named(ports, "irq")),
      is_shared_(config.is_shared()),
      file_(config) {
  for (const CounterRow& row : counter_table) {
    if (config.has(row.counter)) counters_.push_back(counter_offset(row.counter));
  }
  for (const PluginCounter& counter : plugin_counters(config)) counters_.push_back(counter.number);
}

void RegisterPort::expect(const char* name, const Pin& pin, bool expected) {
  if (pin.get() != expected && wrong_.empty())
    wrong_ = fmt::format("{} is {:d}, expected {:d}", name, pin.get(), expected);
}

std::string RegisterPort::check_reads(uint64_t now, const GpuTrace& trace, const Gpu* gpu) {
  const WarpSet taken = trace.running | trace.following;
  const WarpSet ending = std::exchange(running_, taken) & ~taken;
  ended_ |= ending;
  pending_ = pending_ || ending != 0;
  file_.settings().held_slots = holds_slots_ ? ended_ : 0;
  expect("irq", irq_, interrupt_enabled_ && pending_);
  expect("s_axil_arready", ar_.ready, !read_);
  questions_ = {};
  shows_idle_ = false;
  if (read_) {
    follow_read(now, *read_, gpu);
    if (r_.valid.get() && r_.ready.get()) read_.reset();
    return wrong_;
  }
  expect("s_axil_rvalid", r_.valid, false);
  if (ar_.valid.get()) {
    read_ = {now, low_half(araddr_.get()) & ~3U};
    const auto counter = std::ranges::find(counters_, read_->address & ~7U);
    if (counter != counters_.end()) read_->counter = counter - counters_.begin();
  }
  return wrong_;
}

// A read is answered after three cycles, with what the register held after two. That of a counter
// waits for its turn.
void RegisterPort::follow_read(uint64_t now, Read& read, const Gpu* gpu) {
  const auto offset = static_cast<Register>(read.address);
  const std::optional<size_t> slot = file_.slot();
  read.is_untimed = read.is_untimed || (read.counter && (gpu == nullptr || !slot));
  if (now == read.taken + 1) {
    questions_ = {.core = file_.value(Register::debug_core),
                  .warp = file_.value(Register::debug_warp)};
  } else if (read.is_untimed) {
    if (!read.answered && (r_.valid.get() || now == read.taken + 6 + counters()))
      read.answered = now;
  } else if (read.counter && slot && !read.answered) {
    questions_.counter = read.counter;
    const KernelSlot& own = gpu->slot(*slot);
    if (const auto& shown = own.turns().shown(); shown && shown->index == *read.counter) {
      read.answered = now + 2;
      std::optional<uint64_t> total = shown->cycles;
      for (const CounterRow& row : counter_table) {
        if (counter_offset(row.counter) == (read.address & ~7U) && shown->is_final && own.record())
          total = own.counter(row.counter);
      }
      if (total) read.value = read.address % 8 == 0 ? low_half(*total) : high_half(*total);
    }
  } else if (now == read.taken + 2) {
    read.answered = now + 1;
    read.value = predict(now, offset, gpu);
  }
  expect("s_axil_rvalid", r_.valid, read.answered && now >= *read.answered);
  if (!r_.valid.get()) return;
  const uint32_t value = low_half(rdata_.get());
  if (value != read.value.value_or(value) && wrong_.empty())
    wrong_ = fmt::format("register {:#05x} reads {:#x}, expected {:#x}", read.address, value,
                         read.value.value_or(0));
  read.value = value;
  shows_idle_ = offset == Register::status && value == 0;
}

std::optional<uint32_t> RegisterPort::predict(uint64_t now, Register offset, const Gpu* gpu) const {
  if (const std::optional<uint32_t> held = file_.read(offset)) return held;
  const bool exists = std::ranges::count(register_table, offset, &RegisterRow::offset) != 0;
  if (!exists || (is_shared(offset) && !is_shared_)) return 0;
  if (offset == Register::clock_low) return low_half(now);
  if (offset == Register::clock_high) return high_half(now);
  if (offset == Register::interrupt_status) return uint32_t{pending_};
  if (offset == Register::slots_running) return low_half(running_);
  if (offset == Register::slots_ended) return low_half(ended_);
  return gpu == nullptr ? std::nullopt : predict_state(offset, *gpu);
}

std::optional<uint32_t> RegisterPort::predict_state(Register offset, const Gpu& gpu) const {
  const auto only_if = [](bool known, uint32_t value) {
    return known ? std::optional(value) : std::nullopt;
  };
  const Probe& warp = gpu.probe();
  const size_t number = file_.slot().value_or(0);
  const KernelSlot& slot = gpu.slot(number);
  const bool has_packet = file_.slot() && slot.record();
  const KernelRecord packet = slot.record().value_or(KernelRecord{});
  // clang-format off
  switch (offset) {
    case Register::status: return (gpu.queues().busy() != 0 ? status_busy : 0) | (gpu.slots().faulted != 0 ? status_fault : 0) | (gpu.drops_range() ? status_dropping : 0);
    case Register::queues_busy: return low_half(gpu.queues().busy());
    case Register::read_index: return only_if(file_.queue().has_value(), gpu.queues().read_index(file_.queue().value_or(0)));
    case Register::fault_cause: return only_if(file_.slot() && !holds(gpu.slots().faulted, number), 0);
    case Register::next_packet: return has_packet ? slot.next_packet() : std::nullopt;
    case Register::slot_packet: return only_if(has_packet, packet.queue << 16 | packet.packet);
    case Register::slot_groups: return only_if(file_.slot().has_value(), static_cast<uint32_t>(gpu.groups_granted(number)));
    case Register::start_cycle_low: return only_if(has_packet, low_half(slot.start()));
    case Register::start_cycle_high: return only_if(has_packet, high_half(slot.start()));
    case Register::debug_state: return only_if(warp.has_path, warp.slot << 16 | warp.depth << 8 | static_cast<uint32_t>(warp.state));
    case Register::debug_pc: return only_if(warp.has_path, warp.pc);
    case Register::debug_mask_low: return only_if(warp.has_path, low_half(warp.mask));
    case Register::debug_mask_high: return only_if(warp.has_path, high_half(warp.mask));
    default: return std::nullopt;
  }
  // clang-format on
}

// A write takes effect, and is answered, two cycles after the later of its address and data.
std::string RegisterPort::check_writes(Gpu* gpu) {
  expect("s_axil_awready", aw_.ready, !write_address_);
  expect("s_axil_wready", w_.ready, !write_data_);
  expect("s_axil_bvalid", b_.valid, answering_);
  Settings& settings = file_.settings();
  settings.aborted_queues = 0;
  settings.range_is_stale = settings.sharing_changed = changes_policy_ = false;
  if (write_address_ && write_data_ && !answering_) {
    write(static_cast<Register>(*write_address_), *write_data_, write_mask_, gpu);
    write_address_ = write_data_ = std::nullopt;
    answering_ = true;
    return wrong_;
  }
  if (b_.ready.get()) answering_ = false;
  if (!write_address_ && aw_.valid.get()) write_address_ = low_half(awaddr_.get()) & ~3U;
  if (write_data_ || !w_.valid.get()) return wrong_;
  write_mask_ = 0;
  for_each_lane(wstrb_.get(), [&](size_t byte) { write_mask_ |= 0xFFU << 8 * byte; });
  write_data_ = low_half(wdata_.get()) & write_mask_;
  return wrong_;
}

void RegisterPort::write(Register offset, uint32_t data, uint32_t strobed_bits, Gpu* gpu) {
  using enum Register;
  if (is_shared(offset) && !is_shared_) return;
  Settings& settings = file_.settings();
  const std::string policy_before = settings.tuning.policy;
  file_.write(offset, data, strobed_bits);
  changes_policy_ =
      settings.tuning.policy != policy_before && gpu != nullptr && !gpu->queues().idle_reset();
  const WarpSet all_queues = only(settings.queues.size()) - 1;
  if (offset == control && (data & control_abort) != 0) settings.aborted_queues = all_queues;
  settings.range_is_stale = offset == l2_stale_last;
  if (offset == queues_abort) settings.aborted_queues = data & all_queues;
  settings.sharing_changed =
      offset == sharing || (offset >= queue_groups && offset <= queue_bandwidth);
  if (offset == interrupt_status && (data & 1) != 0) pending_ = false;
  if (offset == slots_ended) ended_ &= ~WarpSet{data};
  if (const std::optional<size_t> slot = file_.slot();
      offset == fault_cause && (strobed_bits & 1) != 0 && slot && gpu != nullptr)
    gpu->clear_fault(*slot);
  interrupt_enabled_ = file_.value(interrupt_enable) != 0;
  holds_slots_ = file_.value(hold_slots) != 0;
  memory_base_ = uint64_t{file_.value(memory_base_high)} << 32 | file_.value(memory_base_low);
  memory_mask_ = file_.value(Register::memory_mask) | 4095;
}

}  // namespace heddle::timing
