#include "tb/check/cycles/register_port.h"

#include "gen/config/plugins.h"
#include "support/error.h"

namespace heddle::timing {
namespace {

void expect_pin(uint64_t now, const char* name, const Pin& pin, bool expected) {
  if (pin.get() == expected) return;
  fail(Status::hardware_wrong, "the hardware is wrong at cycle {}: {} is {:d}, expected {:d}", now,
       name, pin.get(), expected);
}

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
      built_policies_(config.scheduler.policies),
      tuning_(config.scheduler) {
  const Target target = config.target();
  for (const CounterRow& row : counter_table) counters_.push_back(counter_offset(row.counter));
  for (const PluginCounter& counter : plugin_counters(config)) counters_.push_back(counter.number);
  int64_t built = 0;
  for (const std::string& name : built_policies_) built |= int64_t{1} << policy_number(name);
  using enum Register;
  for (const auto& [offset, value] : std::initializer_list<std::pair<Register, int64_t>>{
           {magic, heddle_magic},
           {version, register_map_version},
           {cores, config.gpu.cores},
           {lanes, target.lanes},
           {warps, target.warps},
           {schedulers, target.schedulers},
           {groups, target.groups},
           {register_rows, target.register_rows},
           {register_banks, target.register_banks},
           {register_read_ports, target.register_read_ports},
           {group_memory_bytes, target.group_memory_bytes},
           {features, 2 * int{target.floating} + 4 * int{target.native} + 8 * int{target.atomics} +
                          int64_t{65536} * target.plugin_opcodes},
           {plugins, plugins_checksum(config)},
           {policies, built},
           {control, 0}}) {
    held_[offset] = {0, static_cast<uint32_t>(value)};
  }
  const int warp_bits = index_bits(config.warps_per_scheduler() * target.schedulers);
  held_.insert({{interrupt_enable, {1}},
                {memory_base_low, {~4095U}},
                {memory_base_high, {~0U}},
                {private_base, {~255U}},
                {queue_base, {~63U}},
                {queue_size, {0xFFFF, 1}},
                {doorbell, {0xFFFF}},
                {debug_warp, {low_half(low_bits(warp_bits))}},
                {policy, {0xFF, policy_number(tuning_.policy)}}});
  for (const Tuning& row : declarations().parameters) {
    held_[row.offset()] = {};
    if (!row.is_built(config)) continue;
    held_[row.offset()] = {low_half(low_bits(row.bits)), static_cast<uint32_t>(row.of(tuning_))};
  }
}

void RegisterPort::check(uint64_t now, const Gpu* launch) {
  check_irq(now, launch);
  check_reads(now, launch);
  if (launch != nullptr && now == launch->end()) idle_ = true;
  check_writes(now);
  if (launch != nullptr && now == launch->end()) pending_ = true;
}

void RegisterPort::check_irq(uint64_t now, const Gpu* launch) {
  if (launch == nullptr && !idle_ && !rang_) pending_.reset();
  if (!pending_ && enabled_ && launch != nullptr) pending_ = irq_.get();
  if (pending_ || !enabled_) expect_pin(now, "irq", irq_, enabled_ && *pending_);
}

// A write takes effect, and is answered, two cycles after the later of its address and data.
void RegisterPort::check_writes(uint64_t now) {
  expect_pin(now, "s_axil_awready", aw_.ready, !write_address_);
  expect_pin(now, "s_axil_wready", w_.ready, !write_data_);
  expect_pin(now, "s_axil_bvalid", b_.valid, answering_);
  rang_ = false;
  if (write_address_ && write_data_ && !answering_) {
    write(static_cast<Register>(*write_address_), *write_data_, write_mask_);
    write_address_ = write_data_ = std::nullopt;
    answering_ = true;
    return;
  }
  if (b_.ready.get()) answering_ = false;
  if (!write_address_ && aw_.valid.get()) write_address_ = low_half(awaddr_.get()) & ~3U;
  if (write_data_ || !w_.valid.get()) return;
  write_mask_ = 0;
  for (int byte = 0; byte < 4; ++byte) {
    if ((wstrb_.get() >> byte & 1) != 0) write_mask_ |= 0xFFU << 8 * byte;
  }
  write_data_ = low_half(wdata_.get()) & write_mask_;
}

void RegisterPort::write(Register offset, uint32_t data, uint32_t strobed_bits) {
  if (offset == Register::interrupt_status && (data & 1) != 0) pending_ = false;
  const auto found = held_.find(offset);
  if (found == held_.end() || found->second.bits == 0) return;
  const uint32_t now_holds = (data | (found->second.value & ~strobed_bits)) & found->second.bits;
  const bool changes = std::exchange(found->second.value, now_holds) != now_holds;
  if (offset == Register::interrupt_enable) enabled_ = now_holds != 0;
  if (offset == Register::doorbell && changes) {
    rang_ = true;
    idle_ = false;
  }
  if (offset == Register::policy) {
    const auto built = std::ranges::find(built_policies_, now_holds, policy_number);
    tuning_.policy = built == built_policies_.end() ? built_policies_.front() : *built;
  }
  for (const Tuning& row : declarations().parameters) {
    if (row.offset() == offset) row.in(tuning_) = static_cast<int>(now_holds);
  }
}

// A read is answered after three cycles, with what the register held after two.
void RegisterPort::check_reads(uint64_t now, const Gpu* launch) {
  expect_pin(now, "s_axil_arready", ar_.ready, !read_);
  if (!read_ || now < read_->earliest || now >= read_->latest) {
    expect_pin(now, "s_axil_rvalid", r_.valid, read_ && now >= read_->latest);
  }
  if (!read_) {
    if (!ar_.valid.get()) return;
    read_ = {now, low_half(araddr_.get()) & ~3U, now + 3, now + 3};
    if (is_counter(read_->address)) plan_counter_read(launch);
  } else if (r_.valid.get()) {
    if (read_->value && rdata_.get() != *read_->value) {
      fail(Status::hardware_wrong,
           "the hardware is wrong at cycle {}: register {:#05x} reads {:#x}, expected {:#x}", now,
           read_->address, rdata_.get(), *read_->value);
    }
    read_->latest = now;
    read_->value = low_half(rdata_.get());
    if (r_.ready.get()) read_.reset();
  } else if (now == read_->taken + 2 && !is_counter(read_->address)) {
    read_->value = predict(now, launch);
  }
}

// During a launch, the counters take turns to be brought up to date and read.
void RegisterPort::plan_counter_read(const Gpu* launch) {
  Read& read = *read_;
  const uint64_t counters = counters_.size();
  read.earliest = read.taken + 4;
  read.latest = read.taken + 6 + counters;
  if (launch == nullptr) return;
  const uint64_t index = counter_at(read.address);
  const auto half = read.address % 8 == 0 ? low_half : high_half;
  if (read.taken > launch->end()) {
    read.earliest = read.latest = read.taken + 5;
    if (index < counter_table.size()) read.value = half(launch->counters()[index]);
  } else if (launch->end() == UINT64_MAX) {
    const uint64_t elapsed = read.taken + 1 - launch->start();
    const uint64_t turn = elapsed + (index + counters - elapsed % counters) % counters;
    read.earliest = read.latest = launch->start() + turn + 3;
    const bool shows_cycles = index == static_cast<size_t>(Counter::cycles) && turn >= counters;
    if (shows_cycles) read.value = half(turn - counters);
  }
}

std::optional<uint32_t> RegisterPort::predict(uint64_t now, const Gpu* launch) const {
  const auto offset = static_cast<Register>(read_->address);
  if (const auto found = held_.find(offset); found != held_.end()) return found->second.value;
  if (std::ranges::count(register_table, offset, &RegisterRow::offset) == 0) return 0;
  if (offset == Register::clock_low) return low_half(now);
  if (offset == Register::clock_high) return high_half(now);
  if (offset == Register::interrupt_status && pending_) return uint32_t{*pending_};
  if (offset == Register::read_index && idle_) return value(Register::doorbell);
  return launch == nullptr ? std::nullopt : predict_launch(now, *launch);
}

std::optional<uint32_t> RegisterPort::predict_launch(uint64_t now, const Gpu& launch) const {
  const Probe& warp = launch.probe();
  const bool busy = now < launch.end();
  const auto if_placed = [&](uint32_t shown) {
    return warp.has_path ? std::optional(shown) : std::nullopt;
  };
  switch (static_cast<Register>(read_->address)) {
    case Register::status:
      return launch.faulted() ? std::nullopt : std::optional(busy ? status_busy : 0);
    case Register::read_index:
      return (value(Register::doorbell) - uint32_t{busy}) & 0xFFFF;
    case Register::start_cycle_low:
      return low_half(launch.start() - 1);
    case Register::start_cycle_high:
      return high_half(launch.start() - 1);
    case Register::debug_state:
      return if_placed(warp.depth << 8 | static_cast<uint32_t>(warp.state));
    case Register::debug_pc:
      return if_placed(warp.pc);
    case Register::debug_mask_low:
      return if_placed(low_half(warp.mask));
    case Register::debug_mask_high:
      return if_placed(high_half(warp.mask));
    default:
      return std::nullopt;
  }
}

}  // namespace heddle::timing
