#pragma once

#include <algorithm>

#include "tb/check/cycles/policy.h"

namespace heddle::timing {

// Gives each resident warp in turn a slice of time, for as long as none ends.
class TimeSlices {
 public:
  explicit TimeSlices(size_t warps) : warps_(warps) {}

  [[nodiscard]] WarpSet favoured() const { return slicing_ ? only(turn_) : 0; }
  [[nodiscard]] WarpSet promoted() const { return begins_ ? only(turn_) : 0; }

  void step(const View& view, bool pauses) {
    const bool ended = std::exchange(ended_, (resident_ & ~view.resident) != 0);
    resident_ = view.resident;
    begins_ = begins_ && view.launched != 0;
    if (ended) {
      slicing_ = seeking_ = false;
    } else if (seeking_ || left_ == 1) {
      turn_ = (turn_ + 1) % warps_;
      slicing_ = begins_ = holds(view.resident, turn_);
      seeking_ = !slicing_;
    }
    left_ = ended || left_ == 0 ? view.tuning.time_slice : pauses && left_ > 1 ? left_ : left_ - 1;
  }

 private:
  size_t warps_;
  size_t turn_ = 0;
  int left_ = 0;
  WarpSet resident_ = 0;
  bool ended_ = false;
  bool seeking_ = false;
  bool slicing_ = false;
  bool begins_ = false;
};

// Turns a policy's decision into a grant.
class Scheduler {
 public:
  // The policy takes over `wait` cycles after reset.
  Scheduler(const Config& config, std::shared_ptr<PolicyModel> policy, int wait)
      : all_(low_bits(config.warps_per_scheduler())),
        policy_(std::move(policy)),
        wait_(wait),
        slices_(static_cast<size_t>(config.warps_per_scheduler())) {}

  [[nodiscard]] const Ages& ages() const { return ages_; }
  [[nodiscard]] uint32_t report() const { return report_; }
  [[nodiscard]] WarpSet last_granted() const { return last_; }
  [[nodiscard]] bool has_model() const { return policy_ != nullptr; }

  // Fills in `admitted`, `allowed` and `granted`. Where the policy has no model, it believes what
  // the hardware has `seen` as far as any policy could have decided so.
  void choose(const View& view, bool collector_ready, WarpSet held, const WarpSets& seen,
              WarpSets& sets) {
    if (policy_ && wait_ == 0) {
      decide(view, collector_ready, sets);
    } else {
      believe(view, collector_ready, seen, sets);
    }
    sets.allowed &= ~held;
  }

  void end_cycle(const View& view, const WarpSets& sets) {
    if (wait_ > 0) --wait_;
    if (sets.granted != 0) last_ = sets.granted;
    ages_.update(view.launched, slices_.promoted());
    slices_.step(view, pauses_slices_);
  }

 private:
  void decide(const View& view, bool collector_ready, WarpSets& sets) {
    const Decision decision = policy_->step(view);
    report_ = decision.report;
    pauses_slices_ = decision.pauses_slices;
    sets.admitted = decision.admitted & all_;
    sets.allowed = (decision.admitted | decision.exempt | slices_.favoured()) & all_;
    const WarpSet candidates = collector_ready ? view.ready & sets.allowed : 0;
    const WarpSet preferred = candidates & (decision.preferred | slices_.favoured());
    const WarpSet finalists = preferred != 0 ? preferred : candidates;
    if (decision.greedy && (candidates & last_) != 0) {
      sets.granted = last_;
    } else {
      sets.granted =
          decision.oldest_first ? ages_.oldest(finalists) : next_in_turn(finalists, last_);
    }
  }

  void believe(const View& view, bool collector_ready, const WarpSets& seen, WarpSets& sets) const {
    sets.admitted = seen.admitted;
    sets.allowed = seen.allowed | slices_.favoured();
    const WarpSet candidates = collector_ready ? view.ready & sets.allowed : 0;
    const bool legal = std::has_single_bit(seen.granted) && (seen.granted & candidates) != 0;
    sets.granted = legal ? seen.granted : next_in_turn(candidates, 0);
  }

  WarpSet all_;
  std::shared_ptr<PolicyModel> policy_;
  int wait_;
  Ages ages_;
  TimeSlices slices_;
  WarpSet last_ = 0;
  uint32_t report_ = 0;
  bool pauses_slices_ = false;
};

}  // namespace heddle::timing
