#pragma once

#include "isa/device.h"
#include "tb/sim/model/model.h"
#include "tb/trace/records.h"

namespace heddle {

// Follows the launches of a simulated core, whether or not they are checked.
class TraceObserver {
 public:
  TraceObserver() = default;
  TraceObserver(const TraceObserver&) = delete;
  TraceObserver& operator=(const TraceObserver&) = delete;
  virtual ~TraceObserver() = default;

  // Before the doorbell rings. `ports` are those of heddle_gpu, and last as long as the device.
  virtual void begin_launch(const LaunchHints& hints, const Ports& ports) = 0;
  // Each cycle from then on, when the inputs are set and the clock has yet to rise.
  virtual void observe(const TraceCycle& trace) = 0;
  // When the driver has seen the launch end, or gives it up.
  virtual void end_launch() = 0;

  // A shared GPU calls these instead. A launch begins in the cycle of its slot's kernel record, and
  // ends when the slot stops running or the driver gives up, both before that cycle is observed.
  // Only the cycles with a launch are.
  virtual void begin_kernel(uint32_t /*slot*/, const LaunchHints& /*hints*/,
                            const Ports& /*ports*/) {}
  virtual void observe_shared(const SharedTraceCycle& /*trace*/) {}
  virtual void end_kernel(uint32_t /*slot*/) {}
};

}  // namespace heddle
