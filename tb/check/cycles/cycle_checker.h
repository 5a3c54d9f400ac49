// Holds every cycle of heddle_gpu to reference models of its units, which share no code with the
// generator.
#pragma once

#include <memory>

#include "gen/config/config.h"
#include "isa/emulator/device_memory.h"
#include "tb/check/cycles/differences.h"
#include "tb/check/lockstep/outcomes.h"
#include "tb/sim/model/model.h"
#include "tb/trace/records.h"

namespace heddle {

class CycleChecker {
 public:
  using Difference = timing::Difference;

  CycleChecker() = default;
  CycleChecker(const CycleChecker&) = delete;
  CycleChecker& operator=(const CycleChecker&) = delete;
  virtual ~CycleChecker() = default;

  // One for each core, which lockstep must keep up to date.
  virtual Outcomes* outcomes() = 0;
  // In every cycle after reset, after lockstep. `trace` may be empty while no kernel runs or has
  // just ended. After a difference, the models have lost track.
  virtual std::optional<Difference> check(uint64_t cycle, const GpuTrace& trace) = 0;
  // Only the register port is checked then, until the host reads a `status` of 0.
  virtual void lose_track() = 0;
};

// The arguments outlive it.
std::unique_ptr<CycleChecker> make_cycle_checker(const Ports& ports, const Config& config,
                                                 const DeviceMemory& memory);

}  // namespace heddle
