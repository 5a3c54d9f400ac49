#pragma once

#include "tb/check/cycles/groups.h"
#include "tb/check/cycles/lsu.h"

namespace heddle::timing {

// A core, from the cycle in which it leaves reset.
class Core {
 public:
  struct Inputs {
    const FromPort& port;
    const TraceCycle& seen;
    const WarpStart* start = nullptr;
    const std::optional<Result>& preload;
    std::optional<uint32_t> probed_warp;
  };
  struct Outputs {
    bool faults = false;
    bool grants_illegal = false;
  };

  Core(const Config& config, const Config::Scheduler& tuning, RunningKernel& kernel,
       Outcomes& outcomes, uint64_t now);
  Core(const Core&) = delete;
  Core& operator=(const Core&) = delete;
  ~Core() = default;

  [[nodiscard]] Dispatcher::Core view_for(uint64_t now, uint32_t next_warp) const;
  [[nodiscard]] const CounterValues& counters() const { return shared_.counters; }
  [[nodiscard]] const Probe& probe() const { return probe_; }

  Outputs step(uint64_t now, const Inputs& in, ToPort& requests, TraceCycle& trace);

 private:
  [[nodiscard]] size_t scheduler_of(uint32_t warp) const { return warp & (partitions_.size() - 1); }
  [[nodiscard]] uint32_t own_number(uint32_t warp) const { return warp >> scheduler_bits_; }
  Partition::Outputs step_partition(uint64_t now, size_t k, const Inputs& in,
                                    SchedulerTrace& trace);
  void enqueue(size_t scheduler, const Op& op);

  uint32_t code_base_;
  int scheduler_bits_;
  Code code_;
  Shared shared_;
  std::vector<Partition> partitions_;
  Lsu lsu_;
  Groups groups_;
  WarpSet resident_ = 0;  // By the core's numbers.
  std::array<uint32_t, 64> group_bases_{};
  Probe probe_;
};

}  // namespace heddle::timing
