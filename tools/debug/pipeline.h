// What the Verilog's trace port tells of each warp's place in the pipeline.
#pragma once

#include <deque>
#include <map>

#include "gen/config/config.h"
#include "tb/trace/observer.h"

namespace heddle::debug {

class Pipeline final : public TraceObserver {
 public:
  explicit Pipeline(std::function<void()> on_cycle) : on_cycle_(std::move(on_cycle)) {}

  void begin_kernel(uint32_t slot, const LaunchHints& hints, const Ports& ports) override;
  void observe(const GpuTrace& trace) override;
  void end_kernel(uint32_t /*slot*/) override {}

  // Since reset; 0 on the emulator.
  [[nodiscard]] uint64_t cycle() const { return cycle_; }
  // `place` counts the warps of all cores.
  [[nodiscard]] std::string why(uint32_t place) const;
  [[nodiscard]] std::string scoreboard(uint32_t place) const;
  [[nodiscard]] std::string mshrs(uint32_t place,
                                  const std::function<std::string(uint32_t)>& name_of) const;

  uint32_t warps_per_core = 1;

 private:
  struct Step {
    Instruction instruction;
    std::string text;
  };
  struct Pending {
    Step step;
    uint64_t cycle;
    LaneMask lanes;
  };
  struct WarpState {
    std::deque<Step> buffered;
    std::map<uint32_t, Pending> registers;
  };
  struct Miss {
    uint64_t cycle;
    std::string buffer;
    std::vector<uint32_t> warps;
  };
  struct Core {
    std::vector<WarpSets> sets;  // For each scheduler.
    std::map<uint32_t, WarpState> warps;
    std::map<uint32_t, Miss> misses;  // By the line's address.
  };

  void follow(Core& core, const SchedulerTrace& scheduler);
  [[nodiscard]] Step step_at(const IssueRecord& record) const;
  [[nodiscard]] std::string awaited_by(const WarpState& warp) const;

  std::function<void()> on_cycle_;
  std::map<uint32_t, LaunchHints> kernels_;  // By slot.
  std::vector<Core> cores_;
  uint64_t cycle_ = 0;
};

}  // namespace heddle::debug
