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

  // In the cycle in which a slot takes the packet. `ports` are those of heddle_gpu, and last as
  // long as the device.
  virtual void begin_kernel(uint32_t slot, const LaunchHints& hints, const Ports& ports) = 0;
  // Each cycle in which a kernel runs, when the inputs are set and the clock has yet to rise.
  virtual void observe(const GpuTrace& trace) = 0;
  // When the slot stops running, or the driver gives it up.
  virtual void end_kernel(uint32_t slot) = 0;
};

}  // namespace heddle
