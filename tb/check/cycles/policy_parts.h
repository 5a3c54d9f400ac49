// What the models of throttling policies share.
#pragma once

#include <algorithm>
#include <numeric>

#include "tb/check/cycles/policy.h"

namespace heddle::timing {

// Goes through the running warps, one choice a cycle, until their costs fill a budget.
class Ranking {
 public:
  // Those of the last complete round. `choose` gives the next warps and their cost.
  template <typename Choose>
  WarpSet step(const View& view, int budget, Choose choose) {
    const WarpSet admitted = admitted_;
    const WarpSet left = view.running() & ~ranked_;
    const bool full = ranked_ != 0 && spent_ >= budget;
    if (full || left == 0) {
      admitted_ = full ? ranked_ : every_warp;
      ranked_ = 0;
      spent_ = 0;
    } else {
      const auto [warps, cost] = choose(left);
      ranked_ |= warps;
      spent_ += cost;
    }
    return admitted;
  }

  WarpSet oldest(const View& view, int count) {
    return step(view, count, [&](WarpSet left) { return std::pair(view.ages.oldest(left), 1); });
  }

 private:
  WarpSet ranked_ = 0;
  WarpSet admitted_ = 0;
  int spent_ = 0;
};

// Sums what happens in each interval. An interval's last cycle counts towards the next.
template <typename Sums>
class Intervals {
 public:
  // The sums of an interval that ends in this cycle.
  std::optional<Sums> begin_cycle(int length) {
    if (++cycles_ < length) return std::nullopt;
    cycles_ = 0;
    return std::exchange(sums, Sums{});
  }

  Sums sums{};

 private:
  int cycles_ = 0;
};

// A limit on the core's warps that may load, of which each scheduler takes a share.
class CoreLimit {
 public:
  explicit CoreLimit(const Config& config)
      : most(config.warps_per_scheduler() * config.core.schedulers),
        value(most),
        schedulers_(config.core.schedulers) {}

  // Greedy-then-oldest within this scheduler's share. Reports how many warps it runs.
  Decision step(const View& view) {
    const Decision decision{.oldest_first = true,
                            .greedy = true,
                            .admitted = ranking_.oldest(view, share_),
                            .exempt = ~view.next.read_l1,
                            .report = std::exchange(warps_, std::popcount(view.running()))};
    int ahead = 0;
    for (size_t k = 0; k < static_cast<size_t>(schedulers_); ++k) {
      const int more = warps_of(view, k) - warps_of(view, view.scheduler);
      if (more > 0 || (more == 0 && k < view.scheduler)) ++ahead;
    }
    share_ = value / schedulers_ + (ahead < value % schedulers_ ? 1 : 0);
    return decision;
  }

  // How many warps the limit really lets load.
  [[nodiscard]] int in_effect(const View& view) const {
    int resident = 0;
    for (size_t k = 0; k < max_schedulers; ++k) resident += warps_of(view, k);
    return std::min(value, resident);
  }
  [[nodiscard]] int share() const { return share_; }
  void lower_to(int limit) { value = std::max(limit, schedulers_); }

  const int most;
  int value;

 private:
  static int warps_of(const View& view, size_t k) {
    return static_cast<int>(view.reports[k] % 128);
  }

  int schedulers_;
  Ranking ranking_;
  int share_ = 0;
  uint32_t warps_ = 0;
};

inline bool anyone_reports(const View& view, uint32_t flag) {
  return std::ranges::any_of(view.reports, [&](uint32_t report) { return (report & flag) != 0; });
}

}  // namespace heddle::timing
