#include "tb/sim/device/shared_monitor.h"

#include <utility>

#include "tb/trace/observer.h"

namespace heddle {
namespace {

// All that holds for every policy and quota.
void check_grants(const TraceCycle& trace, size_t core) {
  for (size_t k = 0; k < trace.schedulers.size(); ++k) {
    const WarpSets& warps = trace.schedulers[k].warps;
    const WarpSet may_issue = warps.resident & ~warps.at_barrier & warps.buffered &
                              warps.independent & warps.ready & warps.allowed;
    if ((warps.granted & ~may_issue) == 0 && (warps.granted & (warps.granted - 1)) == 0) continue;
    fail(Status::hardware_wrong,
         "the hardware is wrong at cycle {}: scheduler {} of core {} granted the warps {:#x}, but "
         "only one of {:#x} may issue",
         trace.cycle, k, core, warps.granted, may_issue);
  }
}

}  // namespace

SharedMonitor::SharedMonitor(const Ports& ports, const Config& config, const DeviceMemory& memory,
                             const TestbenchOptions& options,
                             std::function<void(const KernelError&)> report)
    : ports_(ports),
      config_(config),
      memory_(memory),
      options_(options),
      report_(std::move(report)),
      trace_(ports, config),
      slots_(static_cast<size_t>(config.kernel_slots())) {}

void SharedMonitor::expect(const LaunchHints& hints) {
  if (options_.check || options_.observer != nullptr)
    expected_[{hints.queue, hints.packet_number}] = hints;
}

void SharedMonitor::sample(uint64_t cycle) {
  if ((running_ | trace_.running()) == 0 || (!options_.check && options_.observer == nullptr))
    return;
  const SharedTraceCycle& trace = trace_.read(cycle);
  const uint32_t before = std::exchange(running_, trace.running);
  for_each_lane(before & ~running_,
                [&](size_t number) { end_kernel(cycle, static_cast<uint32_t>(number)); });
  if (trace.kernel) begin_kernel(cycle, *trace.kernel);
  if (options_.observer != nullptr && std::ranges::any_of(slots_, &Slot::is_observed))
    options_.observer->observe_shared(trace);
  if (shared_ && running_ != 0) check(trace);
}

void SharedMonitor::begin_kernel(uint64_t cycle, const KernelRecord& record) {
  Slot& slot = slots_.at(record.slot) = {};
  if (auto expected = expected_.extract({record.queue, record.packet}))
    slot.hints = std::move(expected.mapped());
  if (slot.hints && options_.observer != nullptr) {
    slot.is_observed = true;
    options_.observer->begin_kernel(record.slot, *slot.hints, ports_);
  }
  const auto line = static_cast<uint32_t>(config_.l1.line);
  if (options_.check && running_ == 1U << record.slot) {
    // In place, since the Locksteps of packets that have ended still refer to it.
    shared_.emplace(memory_, line, static_cast<size_t>(config_.gpu.cores));
  }
  if (!shared_) return;
  shared_->begin_kernel(record.slot, cycle, slot.hints ? &*slot.hints : nullptr);
  if (!slot.hints) return;
  slot.lockstep =
      std::make_unique<Lockstep>(config_.target(), line, memory_, *slot.hints, nullptr, &*shared_);
  slot.is_followed = true;
}

void SharedMonitor::end_kernel(uint64_t cycle, uint32_t number) {
  stop_observing(number);
  if (shared_) shared_->end_kernel(number, cycle);
}

void SharedMonitor::stop_observing(uint32_t number) {
  if (std::exchange(slots_[number].is_observed, false)) options_.observer->end_kernel(number);
}

void SharedMonitor::let_go(uint32_t number) {
  slots_[number].is_followed = false;
  if (shared_) shared_->let_go(number);
}

template <typename Kind>
void SharedMonitor::follow(const Kind& record) {
  if ((running_ >> record.slot & 1) == 0) {
    fail(Status::hardware_wrong,
         "the hardware is wrong at cycle {}: warp {} of core {} works for slot {}, which has no "
         "kernel",
         record.cycle, record.warp, record.core, record.slot);
  }
  Slot& slot = slots_[record.slot];
  if (!slot.is_followed) {
    if constexpr (std::is_same_v<Kind, AccessRecord>) shared_->unknown_access(record);
    return;
  }
  try {
    slot.lockstep->follow(record);
  } catch (const Error& error) {
    if (error.status() != Status::kernel_failed) throw;
    slot.is_excused = true;
    let_go(record.slot);
    report_(KernelError(error.what(), record.slot, false));
  }
}

void SharedMonitor::check(const SharedTraceCycle& trace) {
  for_each_lane(trace.dying, [&](size_t number) { let_go(static_cast<uint32_t>(number)); });
  if (trace.signal) shared_->signal(*trace.signal);
  for (const OrderRecord& order : trace.orders) shared_->order(trace.cycle, order);
  for (size_t core = 0; core < trace.cores.size(); ++core) {
    check_grants(*trace.cores[core], core);
    for_each_record(*trace.cores[core], [this](const auto& record) { follow(record); });
  }
}

void SharedMonitor::bus_write(uint64_t cycle, const std::vector<WrittenByte>& bytes) {
  if (shared_) shared_->bus_write(cycle, bytes);
}

void SharedMonitor::bus_answer(uint32_t address) {
  if (shared_) shared_->bus_answer(address);
}

// One kernel's loop may be waiting for another, so all of them must be seen to loop. Those without
// a warp are waiting for room.
void SharedMonitor::require_an_end(uint64_t cycle, uint64_t patience) {
  std::optional<uint32_t> first;
  bool all_loop = true;
  for_each_lane(running_, [&](size_t number) {
    const Slot& slot = slots_[number];
    if (slot.is_followed && !slot.lockstep->has_live_warp()) return;
    all_loop = slot.is_followed && slot.lockstep->endless(cycle, patience) && all_loop;
    if (!first) first = number;
  });
  if (!first || !all_loop) return;
  slots_[*first].is_excused = true;
  let_go(*first);
  throw KernelError(std::string(endless_loop_reason), *first, true);
}

void SharedMonitor::require_no_fault(uint64_t cycle) const {
  for (const Slot& slot : slots_) {
    if (slot.is_followed) slot.lockstep->require_no_fault(cycle);
  }
}

// The registers are read even for a kernel that is not checked, so that checks change no timing.
void SharedMonitor::finish(uint64_t cycle, const RegisterReader& read) {
  const uint32_t number = read(Register::slot_select);
  const FaultRecord fault = read_fault(read, config_);
  const CounterValues counters = read_counters(read);
  const uint64_t other_kernel = read_counter(read, counter_offset(SharedCounter::other_kernel));
  const Slot slot = std::exchange(slots_.at(number), {});
  check_bus_error(fault, refused_, config_, cycle);
  if (!slot.lockstep || slot.is_excused || fault.cause == Fault::bus_error) return;
  if (!slot.is_followed && fault.cause == Fault::none) {
    fail(Status::hardware_wrong,
         "the hardware is wrong at cycle {}: kernel {} died without a fault or an abort", cycle,
         slot.hints->kernel->name);
  }
  slot.lockstep->finish(cycle, fault, counters, other_kernel);
}

void SharedMonitor::abandon_queue(uint32_t queue) {
  for (Slot& slot : slots_) slot.is_excused |= slot.hints && slot.hints->queue == queue;
  std::erase_if(expected_, [&](const auto& entry) { return entry.first.first == queue; });
}

void SharedMonitor::abandon_all() {
  for (uint32_t number = 0; number < slots_.size(); ++number) stop_observing(number);
  stop_checking();
  expected_.clear();
}

void SharedMonitor::stop_checking() {
  for (Slot& slot : slots_) {
    slot.lockstep.reset();
    slot.is_followed = false;
  }
  shared_.reset();
}

}  // namespace heddle
