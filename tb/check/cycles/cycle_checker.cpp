#include "tb/check/cycles/cycle_checker.h"

#include "tb/check/cycles/bus_pins.h"
#include "tb/check/cycles/register_port.h"

namespace heddle::timing {
namespace {

class Checker final : public CycleChecker {
 public:
  Checker(const Ports& ports, const Config& config, const DeviceMemory& memory)
      : config_(config),
        memory_(memory),

        registers_(ports, config),
        outcomes_(static_cast<size_t>(config.gpu.cores)) {
    for (int master = 0; master < config.axi.masters; ++master)
      buses_.emplace_back(ports, config.axi_name(master));
    slaves_.resize(buses_.size());
    find_track(true);
  }

  Outcomes* outcomes() override { return outcomes_.data(); }

  std::optional<Difference> check(uint64_t cycle, const GpuTrace& trace) override {
    if (is_broken_) return std::nullopt;
    std::string what = registers_.check_reads(cycle, trace, gpu_.get());
    if (!gpu_ && registers_.shows_idle()) find_track(false);
    std::optional<Difference> found;
    if (gpu_ && what.empty()) {
      std::string on_bus = check_buses();
      found = gpu_->step(cycle, trace, slaves_, registers_.questions());
      if (!found && !on_bus.empty()) found = {{}, std::move(on_bus), false};
    }
    if (what.empty()) what = registers_.check_writes(gpu_.get());
    is_broken_ = !what.empty();
    if (is_broken_) found = {{}, std::move(what), false};
    if (found ||
        (gpu_ && (gpu_->queues().meets_unknown() || registers_.changes_policy_under_way())))
      lose_track();
    return found;
  }

  void lose_track() override {
    gpu_.reset();
    outcomes_.front().wanted = false;
  }

 private:
  // Also notes what memory drives.
  std::string check_buses() {
    for (size_t master = 0; master < buses_.size(); ++master) {
      slaves_[master] = buses_[master].slave();
      MasterPins expected = gpu_->pins(master);
      if (expected.request) expected.request->address &= registers_.memory_mask();
      const MasterPins seen = buses_[master].master(registers_.memory_base(), expected);
      if (seen != expected)
        return config_.axi_name(static_cast<int>(master)) + describe_difference(seen, expected);
    }
    return "";
  }

  void find_track(bool after_reset) {
    gpu_ = std::make_unique<Gpu>(config_, registers_.settings(), memory_, outcomes_,
                                 registers_.counters(), after_reset);
    outcomes_.front().wanted = true;
  }

  const Config& config_;
  const DeviceMemory& memory_;
  std::vector<BusPins> buses_;
  std::vector<SlavePins> slaves_;
  RegisterPort registers_;
  std::vector<Outcomes> outcomes_;
  std::unique_ptr<Gpu> gpu_;
  bool is_broken_ = false;  // Then it no longer knows what the registers hold.
};

}  // namespace
}  // namespace heddle::timing

namespace heddle {

std::unique_ptr<CycleChecker> make_cycle_checker(const Ports& ports, const Config& config,
                                                 const DeviceMemory& memory) {
  return std::make_unique<timing::Checker>(ports, config, memory);
}

}  // namespace heddle
