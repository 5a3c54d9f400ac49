#include "tb/sim/device/monitors.h"

#include <utility>

#include "support/error.h"
#include "tb/check/cycles/cycle_checker.h"
#include "tb/check/lockstep/lockstep.h"
#include "tb/sim/device/results.h"
#include "tb/sim/device/shared_monitor.h"
#include "tb/trace/observer.h"

namespace heddle {
namespace {

// Far longer than any unit works in silence: a 64-lane division, or a sweep of a cache's tags.
constexpr uint64_t longest_silence = 16384;

}  // namespace

Monitors::Monitors(const Ports& ports, const Config& config, const DeviceMemory& memory,
                   const TestbenchOptions& options)
    : ports_(ports),
      config_(config),
      memory_(memory),
      options_(options),
      irq_(port_named(ports, "irq")) {
  if (config.is_shared()) {
    shared_ = std::make_unique<SharedMonitor>(
        ports, config_, memory, options,
        [this](const KernelError& error) { findings_.push_back(std::make_exception_ptr(error)); });
    return;
  }
  trace_.emplace(ports, config.core.schedulers);
  if (options.check && options.check_cycles) cycles_ = make_cycle_checker(ports, config_);
}

Monitors::~Monitors() = default;

template <typename Check>
void Monitors::while_checking(Check check) {
  if (!lockstep_ && !shared_) return;
  try {
    check();
  } catch (const Error&) {
    record_finding(std::current_exception());
  }
}

void Monitors::sample_shared() {
  if (shared_->active()) last_record_ = cycle_;
  while_checking([&] { shared_->sample(cycle_); });
  ++cycle_;
}

void Monitors::sample() {
  if (shared_) return sample_shared();
  if (trace_->active()) last_record_ = cycle_;
  const TraceCycle* trace = lockstep_ || observer_ != nullptr ? &trace_->read(cycle_) : nullptr;
  if (observer_ != nullptr) observer_->observe(*trace);
  while_checking(
      [&] { for_each_record(*trace, [&](const auto& record) { lockstep_->follow(record); }); });
  try {
    if (cycles_) cycles_->check(cycle_, trace);
  } catch (const Error& error) {
    record_finding(std::make_exception_ptr(
        Error(error.status(), error.what() + std::string(cycle_model_note))));
  }
  ++cycle_;
}

AxiObserver Monitors::axi_observer() {
  return {.write =
              [this](const std::vector<WrittenByte>& bytes) {
                while_checking([&] {
                  shared_ ? shared_->bus_write(cycle_, bytes) : lockstep_->bus_write(cycle_, bytes);
                });
              },
          .error =
              [this](uint64_t address) {
                if (shared_) return shared_->bus_error(static_cast<uint32_t>(address));
                // What the core does with the garbage until it faults is not defined.
                refused_.insert(static_cast<uint32_t>(address));
                stop_checking();
              },
          .violation =
              [this](const std::string& rule) {
                record_finding(std::make_exception_ptr(
                    Error(Status::hardware_wrong,
                          fmt::format("the hardware breaks AXI at cycle {}: {}", cycle_, rule))));
              },
          .answer =
              [this](uint64_t address) {
                if (shared_) shared_->bus_answer(static_cast<uint32_t>(address));
              }};
}

Activity Monitors::activity(uint64_t last_transfer, uint64_t longest_wait) {
  throw_finding();
  if (irq_.get()) return Activity::interrupt;
  const uint64_t patience = longest_silence + longest_wait;
  if (cycle_ - std::max(last_record_, last_transfer) > patience) {
    if (lockstep_) lockstep_->require_no_fault(cycle_);
    if (shared_) shared_->require_no_fault(cycle_);
    return Activity::stalled;
  }
  if (shared_) shared_->require_an_end(cycle_, patience);
  return lockstep_ && lockstep_->endless(cycle_, patience) ? Activity::endless_loop
                                                           : Activity::running;
}

void Monitors::begin_launch(const LaunchHints& hints) {
  last_record_ = cycle_;
  if (shared_) return shared_->expect(hints);
  if (options_.check) {
    lockstep_ = std::make_unique<Lockstep>(
        config_.target(), static_cast<uint32_t>(config_.l1.line), memory_, hints,
        cycles_ ? cycles_->begin_launch(hints, memory_) : nullptr);
  }
  observer_ = options_.observer;
  if (observer_ != nullptr) observer_->begin_launch(hints, ports_);
  refused_.clear();
}

void Monitors::finish_launch(bool memory_idle,
                             const std::function<uint32_t(Register)>& read_register) {
  if (shared_) return shared_->finish(cycle_, read_register);
  stop_observing();
  if (!memory_idle) {
    fail(Status::hardware_wrong,
         "the hardware is wrong at cycle {}: the launch ended while memory was still at work",
         cycle_);
  }
  const FaultRecord fault = read_fault(read_register, config_);
  if (!refused_.empty() && fault.cause == Fault::none) {
    fail(Status::hardware_wrong,
         "the hardware is wrong at cycle {}: memory answered with an error, but the core raised "
         "no fault",
         cycle_);
  }
  check_bus_error(fault, refused_, config_, cycle_);
  const CounterValues counters = lockstep_ ? read_counters(read_register) : CounterValues{};
  while_checking([&] { lockstep_->finish(cycle_, fault, counters); });
  stop_checking();
  throw_finding();
}

void Monitors::abandon_launch() {
  stop_observing();
  stop_checking();
  findings_.clear();
  if (shared_) shared_->abandon_all();
}

void Monitors::abandon_queue(uint32_t queue) {
  if (shared_) shared_->abandon_queue(queue);
}

void Monitors::record_finding(std::exception_ptr finding) {
  if (findings_.empty() || shared_) findings_.push_back(std::move(finding));
  stop_checking();
}

void Monitors::throw_finding() {
  if (findings_.empty()) return;
  const std::exception_ptr first = findings_.front();
  findings_.pop_front();
  std::rethrow_exception(first);
}

void Monitors::stop_checking() {
  if (shared_) shared_->stop_checking();
  lockstep_.reset();
  if (cycles_) cycles_->end_launch();
}

void Monitors::stop_observing() {
  if (observer_ != nullptr) std::exchange(observer_, nullptr)->end_launch();
}

}  // namespace heddle
