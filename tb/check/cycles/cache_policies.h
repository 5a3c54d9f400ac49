// The models of the policies that throttle loads by what they see of the L1.
#pragma once

#include <vector>

#include "tb/check/cycles/policy_parts.h"

namespace heddle::timing {

class Ccws final : public PolicyModel {
 public:
  explicit Ccws(const Config& config)
      : schedulers_(static_cast<uint32_t>(config.core.schedulers)),
        warps_(static_cast<size_t>(config.warps_per_scheduler())) {}

  Decision step(const View& view) override {
    const WarpSet admitted = ranking_.step(view, cutoff_, [&](WarpSet left) {
      const WarpSet highest = by_loss_.oldest(left);
      return std::pair(highest, score_of(warps_[first_of(highest)]));
    });
    const WarpSet lost = std::exchange(lost_, finds_victim(view));
    const bool saturated = loss_sum_ >> window_bits > highest_score;
    if (lost != 0) {
      warps_[first_of(lost)].score_ends = now_ + std::min(loss_sum_ >> window_bits, highest_score);
    }
    if (view.issuing != nullptr) loss_sum_ -= loss_sum_ >> window_bits;
    if (lost != 0 && !saturated) loss_sum_ += gain_;
    gain_ = cutoff_ * view.tuning.ccws_weight;
    cutoff_ = base_score * std::exchange(resident_, std::popcount(view.resident));
    remember_victim(view);
    if (view.launched != 0) warps_[first_of(view.launched)] = {};
    by_loss_.update(view.launched, lost);
    ++now_;
    return {
        .oldest_first = true, .greedy = true, .admitted = admitted, .exempt = ~view.next.read_l1};
  }

 private:
  static constexpr int base_score = 100;
  static constexpr int64_t highest_score = 65535;
  static constexpr int window_bits = 10;
  static constexpr size_t victim_ways = 8;

  struct Warp {
    std::array<std::vector<uint32_t>, 2> victims{};  // For even and odd lines, the oldest first.
    int64_t score_ends = 0;
  };

  static uint32_t tag_of(uint32_t line) { return line % 65536; }
  [[nodiscard]] int score_of(const Warp& warp) const {
    return static_cast<int>(std::max<int64_t>(warp.score_ends - now_, base_score));
  }

  [[nodiscard]] WarpSet finds_victim(const View& view) const {
    const L1News& l1 = view.l1;
    if (!l1.miss || l1.warp % schedulers_ != view.scheduler) return 0;
    const std::vector<uint32_t>& tags = warps_[l1.warp / schedulers_].victims[l1.line % 2];
    return std::ranges::count(tags, tag_of(l1.line)) > 0 ? only(l1.warp / schedulers_) : 0;
  }

  void remember_victim(const View& view) {
    const L1News& l1 = view.l1;
    if (!l1.evicts || l1.evicted_warp % schedulers_ != view.scheduler) return;
    std::vector<uint32_t>& tags =
        warps_[l1.evicted_warp / schedulers_].victims[l1.evicted_line % 2];
    if (tags.size() == victim_ways) tags.erase(tags.begin());
    tags.push_back(tag_of(l1.evicted_line));
  }

  uint32_t schedulers_;
  std::vector<Warp> warps_;
  Ages by_loss_;
  Ranking ranking_;
  WarpSet lost_ = 0;
  int resident_ = 0;
  int cutoff_ = 0;
  int gain_ = 0;
  int64_t loss_sum_ = 0;
  int64_t now_ = 0;
};

class Maws final : public PolicyModel {
 public:
  explicit Maws(const Config& config) : limit_(config), half_the_mshrs_(config.l1.mshrs / 2) {}

  Decision step(const View& view) override {
    Decision decision = limit_.step(view);
    decision.oldest_first = decision.greedy = calm_samples_ < patience;
    if (const auto sample = samples_.begin_cycle(view.tuning.sample_interval)) steer(view, *sample);
    if (view.l1.stall && !view.l1.first && view.l1.free_mshrs <= half_the_mshrs_) {
      samples_.sums.stalled += 100;
    }
    samples_.sums.tolerated += view.tuning.stall_threshold;
    return decision;
  }

 private:
  static constexpr int patience = 15;

  struct Percentages {
    int stalled = 0;
    int tolerated = 0;
  };

  void steer(const View& view, const Percentages& sample) {
    if (sample.stalled > sample.tolerated) {
      const int running = limit_.in_effect(view);
      limit_.lower_to(running - running / 4 - 1);
      calm_samples_ = 0;
    } else if (limit_.value < limit_.most) {
      limit_.value += 1 + (sample.stalled < sample.tolerated / 4 ? limit_.value / 2 : 0);
    } else {
      calm_samples_ = std::min(calm_samples_ + 1, patience);
    }
  }

  CoreLimit limit_;
  int half_the_mshrs_;
  Intervals<Percentages> samples_;
  int calm_samples_ = patience;
};

}  // namespace heddle::timing
