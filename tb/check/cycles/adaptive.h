#pragma once

#include "tb/check/cycles/policy_parts.h"

namespace heddle::timing {

class Adaptive final : public PolicyModel {
 public:
  explicit Adaptive(const Config& config) : limit_(config), best_(limit_.most) {}

  Decision step(const View& view) override {
    constexpr uint32_t issues = 128;
    const bool has_share = limit_.share() > 0;
    const int stride = evidence_ >= 16 && group_ >= 4 ? group_ : 0;
    Decision decision = limit_.step(view);
    decision.oldest_first = decision.greedy = false;
    if (!has_share) decision.admitted = 0;
    if (view.issuing != nullptr) decision.report |= issues;
    decision.pauses_slices = cycle_++ % 64 != 0 && stride != 0 && limit_.value < limit_.most;

    const int before = limit_.value;
    if (const auto ended = intervals_.begin_cycle(view.tuning.adaptive_interval)) {
      if (const auto trial = judge(view.tuning, *ended))
        steer(*trial, limit_.in_effect(view), stride);
    }
    if (std::exchange(changed_, limit_.value != before)) passed_ = 0;

    const L1News& l1 = view.l1;
    const bool reads = l1.hit || l1.miss || l1.merge;
    Cycles& sums = intervals_.sums;
    sums.reads += int{reads};
    sums.misses += int{l1.miss};
    sums.scattered += int{l1.miss && !l1.first};
    sums.stalled += int{l1.stall};
    sums.issued += int{anyone_reports(view, issues)};
    if (reads) note_read(l1);
    if (view.start) ++started_;
    if (view.start.value_or(false)) group_ = std::exchange(started_, 0);
    return decision;
  }

 private:
  static constexpr int settling = 2;
  static constexpr int measured = 8;

  enum class Search : uint8_t { none, down, up };
  struct Cycles {
    int reads = 0;
    int misses = 0;
    int scattered = 0;
    int stalled = 0;
    int issued = 0;
  };
  struct Trial {
    int score;
    bool thrashes;
    bool collapses;
  };
  struct Read {
    uint32_t line = 0;
    uint32_t warp = 0;
  };

  void note_read(const L1News& l1) {
    if (l1.first && is_wide_ && evidence_ < 16) {
      const bool repeats = latest_.line == end_.line && latest_.warp != end_.warp;
      evidence_ = repeats ? evidence_ + 4 : std::max(evidence_ - 1, 0);
      end_ = latest_;
    }
    is_wide_ = !l1.first;
    latest_ = {l1.line, l1.warp};
  }

  // The trial that this interval ends, if any.
  std::optional<Trial> judge(const Config::Scheduler& tuning, const Cycles& cycles) {
    const bool is_bad =
        cycles.misses >= tuning.adaptive_refetches && cycles.stalled >= tuning.adaptive_stalls &&
        cycles.reads < tuning.adaptive_busy && cycles.issued <= tuning.adaptive_interval / 4;
    const bool collapses = passed_ == settling && is_bad && cycles.scattered > cycles.reads / 2;
    sum_ += cycles.reads;
    bad_ += int{is_bad};
    const Trial trial{collapses ? cycles.reads * measured : sum_, collapses || bad_ >= measured / 2,
                      collapses};
    const bool ends = collapses || passed_ == settling + measured - 1;
    if (ends || passed_ < settling) sum_ = bad_ = 0;
    passed_ = ends ? settling : passed_ + 1;
    return ends ? std::optional(trial) : std::nullopt;
  }

  [[nodiscard]] int next_limit(int limit, int way) const {
    for (limit += way; limit > 1 && limit < limit_.most; limit += way) {
      const auto value = static_cast<unsigned>(limit);
      if (std::has_single_bit(value) || (value % 3 == 0 && std::has_single_bit(value / 3))) break;
    }
    return std::clamp(limit, 1, limit_.most);
  }

  void steer(const Trial& trial, int in_effect, int stride) {
    const int limit = limit_.value;
    const bool may_rise = limit < limit_.most;
    const bool is_due = search_ == Search::none && waited_ >= patience_;
    const bool wins = (search_ == Search::down && trial.score > record_ + record_ / 16) ||
                      (search_ == Search::up && trial.score >= record_ - record_ / 32);
    const bool falls =
        trial.thrashes && in_effect > std::max(1, stride) &&
        (search_ == Search::down ? trial.collapses || trial.score >= record_ - record_ / 4
                                 : is_due && (rose_last_ || !may_rise));
    const bool rises = may_rise && !falls && (is_due || (search_ == Search::up && wins));

    const int patience = patience_;
    if (wins) {
      best_ = limit;
      record_ = trial.score;
      patience_ = 1;
    } else if (search_ == Search::none) {
      record_ = record_ == 0 ? trial.score : record_ / 2 + trial.score / 2;
      if (falls || rises) patience_ = std::min(2 * patience + 1, 127);
    }
    waited_ = falls || rises ? 0 : waited_ + int{waited_ < patience};
    if (!may_rise && !trial.thrashes) {
      patience_ = std::max(patience, stride != 0 ? 31 : 3);
      waited_ = 0;
    }

    search_ = falls ? Search::down : rises ? Search::up : Search::none;
    if (search_ != Search::none) rose_last_ = rises;
    limit_.value = best_;
    if (rises)
      limit_.value = stride != 0 ? std::min(limit + stride, limit_.most) : next_limit(limit, 1);
    if (!falls) return;
    const int below = next_limit(in_effect, -1);
    limit_.value = stride != 0                    ? std::max(limit - stride, stride)
                   : trial.collapses && below > 4 ? next_limit(below, -1)
                                                  : below;
  }

  CoreLimit limit_;
  Intervals<Cycles> intervals_;
  uint64_t cycle_ = 0;

  Read latest_;
  Read end_;  // Of the latest load of several lines.
  bool is_wide_ = false;
  int evidence_ = 0;  // Of sharing.
  int started_ = 0;
  int group_ = 0;

  bool changed_ = false;
  int passed_ = 0;  // Intervals of the trial.
  int sum_ = 0;
  int bad_ = 0;

  Search search_ = Search::none;
  int best_;
  int record_ = 0;
  int patience_ = 0;
  int waited_ = 0;
  bool rose_last_ = true;
};

}  // namespace heddle::timing
