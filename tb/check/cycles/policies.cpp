#include "tb/check/cycles/adaptive.h"
#include "tb/check/cycles/cache_policies.h"

namespace heddle::timing {
namespace {

class Lrr final : public PolicyModel {
 public:
  Decision step(const View& /*view*/) override { return {}; }
};

class Gto final : public PolicyModel {
 public:
  Decision step(const View& /*view*/) override { return {.oldest_first = true, .greedy = true}; }
};

class Swl final : public PolicyModel {
 public:
  Decision step(const View& view) override {
    return {.oldest_first = true,
            .greedy = true,
            .admitted = ranking_.oldest(view, view.tuning.warp_limit)};
  }

 private:
  Ranking ranking_;
};

class TwoLevel final : public PolicyModel {
 public:
  Decision step(const View& view) override {
    const WarpSet active = active_;
    const WarpSet able = view.running() & ~view.awaiting_memory();
    active_ &= able;
    if (std::popcount(active) < std::max(view.tuning.active_warps, 1) && (able & ~active) != 0) {
      promoted_ = next_in_turn(able & ~active, promoted_);
      active_ |= promoted_;
    }
    return {.admitted = active};
  }

 private:
  WarpSet active_ = 0;
  WarpSet promoted_ = 0;
};

class Dyncta final : public PolicyModel {
 public:
  explicit Dyncta(const Config& config)
      : groups_(config.target().groups), limit_(divide_up(groups_, 2)) {}

  Decision step(const View& view) override {
    constexpr uint32_t runs = 1;
    constexpr uint32_t computes = 2;
    const WarpSet running = view.running() & ranking_.step(view, limit_, [&](WarpSet left) {
      return std::pair(members_[group_of_[first_of(view.ages.oldest(left))]], 1);
    });
    if (view.launched != 0) {
      size_t& group = group_of_[first_of(view.launched)];
      members_[group] &= ~view.launched;
      group = view.launched_group;
      members_[group] |= view.launched;
    }
    if (const auto ended = intervals_.begin_cycle(view.tuning.dyncta_interval)) {
      steer(view.tuning, *ended);
    }
    if (!anyone_reports(view, runs)) {
      ++intervals_.sums.idle;
    } else if (!anyone_reports(view, computes) || view.l1.stall) {
      ++intervals_.sums.waiting;
    }
    return {.admitted = running,
            .report = (running != 0 ? runs : 0) |
                      ((running & ~view.awaiting_memory()) != 0 ? computes : 0)};
  }

 private:
  struct Cycles {
    int idle = 0;
    int waiting = 0;
  };

  void steer(const Config::Scheduler& tuning, const Cycles& cycles) {
    if (cycles.idle >= tuning.dyncta_idle || cycles.waiting < tuning.dyncta_memory_low) {
      limit_ = std::min(limit_ + 1, groups_);
    } else if (cycles.waiting >= tuning.dyncta_memory_high) {
      limit_ = std::max(limit_ - 1, 1);
    }
  }

  int groups_;
  int limit_;
  std::array<size_t, 64> group_of_{};
  std::array<WarpSet, 32> members_{};
  Ranking ranking_;
  Intervals<Cycles> intervals_;
};

class Mascar final : public PolicyModel {
 public:
  explicit Mascar(const Config& config)
      : round_(2 * static_cast<size_t>(config.core.schedulers)),
        has_replay_queue_(config.lsu.replay_queue) {}

  Decision step(const View& view) override {
    const WarpSet memory = view.next.need(Unit::lsu);
    const Decision decision{.oldest_first = true,
                            .admitted = saturated_ ? owner_ : every_warp,
                            .exempt = has_replay_queue_ ? every_warp : ~view.next.read_l1,
                            .preferred = saturated_ ? owner_ | ~memory : memory,
                            .report = owner_ != 0 ? 1U : 0U};
    // Each scheduler has every other cycle of a round to find an owner in.
    const bool has_turn = cycle_++ % round_ == 2 * view.scheduler + 1;
    owner_ &= saturated_ ? view.running() & ~view.awaiting_memory() : 0;
    if (saturated_ && has_turn && !anyone_reports(view, 1)) {
      owner_ = view.ages.oldest(view.ready & view.next.read_l1);
    }
    saturated_ = view.l1.free_mshrs <= view.tuning.mascar_free_mshrs;
    return decision;
  }

 private:
  size_t round_;
  bool has_replay_queue_;
  size_t cycle_ = 0;
  bool saturated_ = false;
  WarpSet owner_ = 0;
};

// Scores one warp in each cycle. A warp's lead is its start, plus what it has got through.
class Caws final : public PolicyModel {
 public:
  explicit Caws(const Config& config) : warps_(static_cast<size_t>(config.warps_per_scheduler())) {}

  Decision step(const View& view) override {
    const Decision decision{.oldest_first = true, .greedy = true, .preferred = critical_};
    if (lead_) {
      place(critical_, scored_, *lead_ <= middle_);
      least_ = std::min(least_, *lead_);
      most_ = std::max(most_, *lead_);
    }
    if (now_ > 0 && scored_ + 1 == warps_.size()) {
      middle_ = std::exchange(least_, UINT32_MAX) / 2 + std::exchange(most_, 0) / 2;
    }
    scored_ = now_ % warps_.size();
    const Warp& warp = warps_[scored_];
    lead_.reset();
    if (holds(view.resident, scored_)) {
      lead_ = warp.start + warp.issued + warp.pc * static_cast<uint32_t>(view.tuning.caws_cpi);
    }
    if (view.issuing != nullptr) {
      ++warps_[view.issuing->warp].issued;
      warps_[view.issuing->warp].pc = view.issuing->pc;
    }
    if (view.launched != 0)
      warps_[first_of(view.launched)] = {.start = static_cast<uint32_t>(now_)};
    ++now_;
    return decision;
  }

 private:
  struct Warp {
    uint32_t start = 0;
    uint32_t issued = 0;
    uint32_t pc = 0;
  };

  std::vector<Warp> warps_;
  uint64_t now_ = 0;
  size_t scored_ = 0;
  std::optional<uint32_t> lead_;  // Of that warp, if it is resident.
  uint32_t least_ = UINT32_MAX;
  uint32_t most_ = 0;
  uint32_t middle_ = 0;
  WarpSet critical_ = 0;
};

class Fcbws final : public PolicyModel {
 public:
  Decision step(const View& view) override {
    const WarpSet willing = view.ready & ~view.blocking;
    WarpSet willing_kernels = 0;
    WarpSet previous = 0;
    for (size_t k = 0; k < view.kernels.size(); ++k) {
      place(willing_kernels, k, (view.kernels[k] & willing) != 0);
      place(previous, k, (view.kernels[k] & view.last_granted) != 0);
      if (holds(previous, k)) latest_ &= ~view.kernels[k];
    }
    latest_ |= view.last_granted;
    const WarpSet turn = next_in_turn(willing_kernels, previous);
    const WarpSet own = turn == 0 ? 0 : willing & view.kernels[first_of(turn)];
    return {.oldest_first = true,
            .admitted = ~view.blocking,
            .preferred = (own & latest_) != 0 ? own & latest_ : own};
  }

 private:
  WarpSet latest_ = 0;  // The warp of each kernel that issued last.
};

}  // namespace

std::shared_ptr<PolicyModel> make_policy_model(const std::string& name, const Config& config) {
  if (name == "lrr") return std::make_unique<Lrr>();
  if (name == "fcbws" && config.kernel_slots() > 1) return std::make_unique<Fcbws>();
  if (name == "gto" || name == "fcbws") return std::make_unique<Gto>();
  if (name == "swl") return std::make_unique<Swl>();
  if (name == "two_level") return std::make_unique<TwoLevel>();
  if (name == "ccws") return std::make_unique<Ccws>(config);
  if (name == "dyncta") return std::make_unique<Dyncta>(config);
  if (name == "mascar") return std::make_unique<Mascar>(config);
  if (name == "caws") return std::make_unique<Caws>(config);
  if (name == "maws") return std::make_unique<Maws>(config);
  if (name == "adaptive") return std::make_unique<Adaptive>(config);
  const auto model = policy_named(name).model;
  return model != nullptr ? model(config) : nullptr;
}

}  // namespace heddle::timing
