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

class Adaptive final : public PolicyModel {
 public:
  explicit Adaptive(const Config& config)
      : limit_(config),
        table_bits_(std::min(10, index_bits(config.l1.size / config.l1.line) + 3)),
        fetched_(size_t{1} << table_bits_, UINT32_MAX),
        clearing_(fetched_.size()) {}

  Decision step(const View& view) override {
    constexpr uint32_t issues = 128;
    Decision decision = limit_.step(view);
    if (view.issuing != nullptr) decision.report |= issues;
    if (const auto ended = intervals_.begin_cycle(view.tuning.adaptive_interval))
      steer(view, *ended);

    const L1News& l1 = view.l1;
    const bool reads = l1.hit || l1.miss || l1.merge;
    Cycles& sums = intervals_.sums;
    sums.refetches += int{refetched_};
    sums.scattered += int{refetched_ && !was_first_};
    sums.reads += int{reads};
    sums.stalled += int{l1.stall};
    sums.busy += int{reads || l1.stall};
    sums.issued += int{anyone_reports(view, issues)};
    was_first_ = l1.first;
    refetched_ = clearing_ == 0 && l1.miss && record_fetch(l1.line);
    if (clearing_ > 0) --clearing_;
    return decision;
  }

 private:
  static constexpr int few_warps = 8;
  static constexpr int least_patience = 3;

  struct Cycles {
    int refetches = 0;
    int scattered = 0;
    int reads = 0;
    int stalled = 0;
    int busy = 0;
    int issued = 0;
  };

  // True if the table had the line.
  bool record_fetch(uint32_t line) {
    const uint32_t upper = line >> table_bits_;
    return std::exchange(fetched_[(line ^ upper) % fetched_.size()], upper % 256) == upper % 256;
  }

  void steer(const View& view, const Cycles& cycles) {
    const Config::Scheduler& tuning = view.tuning;
    const int length = tuning.adaptive_interval;
    const bool computes = cycles.issued > length / 4;
    const bool thrashes = !computes && cycles.refetches >= tuning.adaptive_refetches &&
                          cycles.stalled >= tuning.adaptive_stalls;
    const bool thrashed = std::exchange(thrashed_, thrashes);
    if (thrashes) {
      const bool collapses = cycles.scattered > cycles.reads / 2;
      const int running = limit_.in_effect(view);
      if (collapses || thrashed || cycles.busy >= length - length / 16) {
        lower(collapses ? running / 2 : running - running / 16 - 1);
      }
    } else if ((computes || cycles.busy < tuning.adaptive_busy) && limit_.value < limit_.most) {
      if (computes || limit_.value + 1 != ceiling_ || waited_ >= patience_) {
        raise();
      } else {
        ++waited_;
      }
    }
  }

  void lower(int limit) {
    if (std::exchange(raised_, false) && limit_.value < few_warps) {
      ceiling_ = limit_.value;
      patience_ = std::min(4 * patience_ + 3, 127);
    }
    limit_.lower_to(limit);
    waited_ = 0;
  }

  void raise() {
    if (limit_.value == ceiling_) patience_ = least_patience;
    limit_.value += 1 + (limit_.value < few_warps ? 0 : limit_.value / 4);
    waited_ = 0;
    raised_ = true;
  }

  CoreLimit limit_;
  Intervals<Cycles> intervals_;
  int table_bits_;
  std::vector<uint32_t> fetched_;
  size_t clearing_;  // Cycles until the table can be used.
  bool refetched_ = false;
  bool was_first_ = false;
  bool thrashed_ = false;
  bool raised_ = false;
  int ceiling_ = 0;
  int patience_ = least_patience;
  int waited_ = 0;
};

}  // namespace heddle::timing
