// Holds every cycle of heddle_gpu to reference models of its units, which share no code with the
// generator. What they find is Status::hardware_wrong.
#pragma once

#include <memory>

#include "gen/config/config.h"
#include "isa/device.h"
#include "isa/emulator/device_memory.h"
#include "tb/check/lockstep/outcomes.h"
#include "tb/sim/model/model.h"
#include "tb/trace/records.h"

namespace heddle {

class CycleChecker {
 public:
  CycleChecker() = default;
  CycleChecker(const CycleChecker&) = delete;
  CycleChecker& operator=(const CycleChecker&) = delete;
  virtual ~CycleChecker() = default;

  // Before the doorbell rings. Lockstep must keep the result up to date.
  virtual Outcomes* begin_launch(const LaunchHints& hints, const DeviceMemory& memory) = 0;
  // In every cycle after reset, after lockstep. `trace` may be null outside a launch.
  virtual void check(uint64_t cycle, const TraceCycle* trace) = 0;
  // The launch has ended, or cannot be followed any further.
  virtual void end_launch() = 0;
};

// Both arguments outlive it.
std::unique_ptr<CycleChecker> make_cycle_checker(const Ports& ports, const Config& config);

}  // namespace heddle
