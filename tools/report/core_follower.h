#pragma once

#include "tools/report/warp_follower.h"

namespace heddle::report {

// Follows one core through one launch. It hands each record to its warp, and counts the issue slots
// and accesses as the hardware does.
class CoreFollower {
 public:
  CoreFollower(const Config& config, const LaunchHints& hints, const LaunchContext& context,
               uint32_t slot);
  CoreFollower(const CoreFollower&) = delete;
  CoreFollower& operator=(const CoreFollower&) = delete;

  void observe(const TraceCycle& trace, Tally& tally);
  void end_launch(uint64_t cycle);
  // What the launch's own warps made of this scheduler's latest cycle.
  [[nodiscard]] Counter slot_use(size_t scheduler) const { return schedulers_[scheduler].slot; }

 private:
  // The last three follow from the sets, and are worked out only when those change.
  struct Scheduler {
    WarpSet own = 0;  // The warps that last started for this launch.
    WarpSets sets{};
    WarpSet needs_lsu = 0;
    WarpSet needs_sfu = 0;
    Counter slot = Counter::no_warp;
    uint64_t resident = 0;
    uint64_t admitted = 0;
  };

  void update_states(size_t number, const WarpSets& now, uint64_t cycle);
  void count_access(const AccessRecord& record, Tally& tally);
  WarpFollower& warp_of(const Record& record) { return warps_[record.warp % warps_.size()]; }

  LaunchContext context_;
  uint32_t slot_;
  TrafficMeter meter_;
  std::vector<Scheduler> schedulers_;
  std::vector<WarpFollower> warps_;
};

}  // namespace heddle::report
