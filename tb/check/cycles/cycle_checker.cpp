#include "tb/check/cycles/cycle_checker.h"

#include "support/error.h"
#include "tb/check/cycles/bus_pins.h"
#include "tb/check/cycles/differences.h"
#include "tb/check/cycles/register_port.h"
#include "tb/check/cycles/starvation.h"

namespace heddle::timing {
namespace {

class Checker final : public CycleChecker {
 public:
  Checker(const Ports& ports, const Config& config)
      : config_(config), bus_(ports), registers_(ports, config) {}

  Outcomes* begin_launch(const LaunchHints& hints, const DeviceMemory& memory) override {
    end_launch();
    hints_ = hints;
    kernel_.emplace(config_.target(), memory, hints.packet, hints.private_base);
    if (kernel_->refusal() != Fault::none || !registers_known_) kernel_.reset();
    for (std::deque<Outcomes::Access>& accesses : outcomes_.accesses) accesses.clear();
    outcomes_.wanted = kernel_.has_value();
    return &outcomes_;
  }

  void check(uint64_t cycle, const TraceCycle* trace) override {
    try {
      if (gpu_) check_launch(cycle, *trace);
    } catch (const Error&) {
      end_launch();
      check_registers(cycle);
      throw;
    }
    check_registers(cycle);
  }

  void end_launch() override {
    gpu_.reset();
    kernel_.reset();
    outcomes_.wanted = false;
  }

 private:
  // Once this has thrown, it no longer knows what the registers hold.
  void check_registers(uint64_t cycle) {
    if (!std::exchange(registers_known_, false)) return;
    const bool rang = registers_.rang();
    registers_.check(cycle, gpu_ ? &*gpu_ : nullptr);
    registers_known_ = true;
    if (rang && kernel_) start(cycle + 1);
  }

  void start(uint64_t cycle) {
    const uint32_t packet =
        (registers_.value(Register::doorbell) - 1) & (registers_.value(Register::queue_size) - 1);
    gpu_.emplace(config_, registers_.tuning(), *std::exchange(kernel_, std::nullopt),
                 registers_.value(Register::queue_base) + packet * uint32_t{sizeof(DispatchPacket)},
                 outcomes_, cycle);
    memory_base_ = uint64_t{registers_.value(Register::memory_base_high)} << 32 |
                   registers_.value(Register::memory_base_low);
    starvation_.clear();
    if (make_policy_model(registers_.tuning().policy, config_) != nullptr) return;
    starvation_.assign(static_cast<size_t>(config_.core.schedulers),
                       {config_.warps_per_scheduler(), registers_.tuning().time_slice});
  }

  void check_launch(uint64_t cycle, const TraceCycle& trace) {
    gpu_->step(cycle, trace, bus_.slave(), registers_.probed_warp(cycle));
    if (gpu_->core_runs()) {
      if (const std::optional<Difference> found = first_difference(trace, gpu_->trace())) {
        report_mismatch(hints_, found->place, found->what);
      }
    }
    if (const MasterPins pins = bus_.master(memory_base_, gpu_->pins()); pins != gpu_->pins()) {
      fail(Status::hardware_wrong, "the hardware is wrong in kernel {} at cycle {}: {}",
           hints_.kernel->name, cycle, describe_difference(pins, gpu_->pins()));
    }
    for (size_t k = 0; k < starvation_.size(); ++k) {
      const WarpSet starved = starvation_[k].step(trace.schedulers[k].warps);
      if (starved == 0) continue;
      const auto warp = static_cast<uint32_t>(first_of(starved) * starvation_.size() + k);
      report_mismatch(hints_, {{.cycle = cycle, .warp = warp}},
                      fmt::format("policy {} starves the warp: it has been ready for {} cycles",
                                  registers_.tuning().policy, starvation_[k].patience()));
    }
    if (gpu_->lost()) end_launch();
  }

  const Config& config_;
  BusPins bus_;
  RegisterPort registers_;
  bool registers_known_ = true;
  LaunchHints hints_;
  Outcomes outcomes_;
  std::optional<RunningKernel> kernel_;  // Until the doorbell rings.
  std::optional<Gpu> gpu_;
  uint64_t memory_base_ = 0;
  std::vector<Starvation> starvation_;
};

}  // namespace
}  // namespace heddle::timing

namespace heddle {

std::unique_ptr<CycleChecker> make_cycle_checker(const Ports& ports, const Config& config) {
  return std::make_unique<timing::Checker>(ports, config);
}

}  // namespace heddle
