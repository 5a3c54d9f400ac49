#pragma once

#include "tb/check/cycles/core.h"
#include "tb/check/cycles/memory_port.h"

namespace heddle::timing {

// One launch, from the cycle in which its packet is asked for to the one in which it has ended. It
// is told what memory and the host do, and by lockstep where branches and accesses go; it works out
// everything else.
class Gpu {
 public:
  Gpu(const Config& config, const Config::Scheduler& tuning, RunningKernel kernel,
      uint32_t packet_address, Outcomes& outcomes, uint64_t now);

  // What the ports must show in the cycle that was stepped last; the trace only if the core runs.
  [[nodiscard]] const TraceCycle& trace() const { return trace_; }
  [[nodiscard]] const MasterPins& pins() const { return pins_; }
  // It cannot follow an illegal instruction, whose operands are anything.
  [[nodiscard]] bool lost() const { return lost_; }
  [[nodiscard]] bool core_runs() const { return core_.has_value(); }
  [[nodiscard]] uint64_t start() const { return start_; }
  // The first cycle in which the packet has ended, once that is known.
  [[nodiscard]] uint64_t end() const { return end_; }
  [[nodiscard]] bool faulted() const { return faulted_; }
  [[nodiscard]] CounterValues counters() const;
  [[nodiscard]] const Probe& probe() const { return probe_; }

  void step(uint64_t now, const TraceCycle& seen, const SlavePins& memory,
            std::optional<uint32_t> probed_warp);

 private:
  enum class Phase : uint8_t { packet, descriptor, run, stop, drain, ended };

  void step_core(uint64_t now, const Core::Inputs& in, ToPort& requests);
  void step_packet(uint64_t now, const FromPort& port);

  uint64_t start_;
  uint64_t schedulers_;
  uint64_t counter_count_;
  RunningKernel kernel_;
  std::optional<Core> core_;
  Dispatcher dispatcher_;
  MemoryPort port_;
  Phase phase_ = Phase::packet;
  std::optional<uint32_t> request_;
  uint64_t runs_from_ = UINT64_MAX;
  uint64_t end_ = UINT64_MAX;
  bool faulted_ = false;
  bool lost_ = false;
  std::optional<StartRecord> started_;
  TraceCycle trace_;
  MasterPins pins_;
  Probe probe_;
  CounterValues core_counters_{};  // From its reset on.
  uint64_t cycles_ = 0;
  uint64_t core_cycles_ = 0;
  uint64_t groups_ = 0;
};

}  // namespace heddle::timing
