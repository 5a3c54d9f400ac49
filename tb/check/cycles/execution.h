#pragma once

#include "tb/check/cycles/scoreboard.h"

namespace heddle::timing {

// A write to some lanes of a register, a release, or both.
struct Result {
  uint32_t warp = 0;
  uint32_t reg = 0;
  LaneMask mask = 0;
  bool writes = true;
  const Facts* releases = nullptr;
  uint32_t slot = 0;
};

// From the grant to the register file: the operand collector, the SP, SFU and DP, and write-back.
class Execution {
 public:
  struct Outputs {
    std::optional<Op> elsewhere{};  // Has its operands, and goes to the LSU or the SIMT stack.
    std::optional<Result> sp_write{};
    std::optional<Result> late_write{};
    bool frees_sfu = false;
    bool frees_dp = false;
  };

  explicit Execution(const Config& config)
      : bank_mask_(static_cast<uint32_t>(config.registers.banks - 1)),
        dp_beats_(static_cast<uint64_t>(divide_up(config.core.lanes, config.core.double_lanes))) {}

  [[nodiscard]] bool collector_ready(uint64_t now) const { return now >= collector_free_; }
  [[nodiscard]] const Op* issuing(uint64_t now) const {
    return collector_ready(now) && issuing_ ? &*issuing_ : nullptr;
  }
  [[nodiscard]] bool blocked() const { return blocked_; }
  [[nodiscard]] bool offers_result(uint64_t now) const { return sfu_.has(now) || dp_.has(now); }
  // After a late result has waited four cycles, and every sixteen more, the SP misses a turn.
  [[nodiscard]] bool sp_yields() const { return yields_; }

  Outputs step(uint64_t now, const std::optional<Op>& granted, const Result* loaded,
               const Result* preload, Scoreboard& scoreboard) {
    Outputs out;
    collect(now, granted);
    if (collected_.has(now)) dispatch(now, collected_.take(), out);
    if (sp_releases_.has(now)) scoreboard.release(now, sp_releases_.take());
    if (sp_writes_.has(now)) out.sp_write = sp_writes_.take();

    yields_ = refusals_ % 16 == 3;
    refusals_ = blocked_ ? refusals_ + 1 : 0;
    if (!blocked_) {
      if (late_ && late_->writes) out.late_write = late_;
      if (late_ && late_->releases != nullptr) {
        scoreboard.release(now, {late_->warp, late_->releases});
      }
      out.frees_sfu = loaded == nullptr && sfu_.has(now);
      late_.reset();
      if (out.frees_sfu) {
        late_ = sfu_.take();
      } else if (loaded == nullptr && dp_.has(now)) {
        late_ = dp_.take();
        out.frees_dp = late_->releases != nullptr;
      } else if (loaded != nullptr || preload != nullptr) {
        late_ = *(loaded != nullptr ? loaded : preload);
      }
    }
    blocked_ = late_ && late_->writes && sp_writes_.has(now + 1) &&
               ((sp_writes_.next().reg ^ late_->reg) & bank_mask_) == 0;
    return out;
  }

 private:
  void collect(uint64_t now, const std::optional<Op>& granted) {
    if (!collector_ready(now)) return;
    if (issuing_) {
      collector_free_ = now + issuing_->facts->read_rounds;
      collected_.put(collector_free_ + 2, *issuing_);
    }
    issuing_ = std::exchange(granted_, granted);
  }

  void dispatch(uint64_t now, const Op& op, Outputs& out) {
    constexpr uint64_t sp_cycles = 6;
    const Result result{op.warp, op.facts->d, op.mask, true, op.facts, op.slot};
    if (op.facts->unit == Unit::sp) {
      sp_releases_.put(now + 1, {op.warp, op.facts});
      sp_writes_.put(now + sp_cycles, result);
    } else if (op.facts->unit == Unit::sfu) {
      sfu_.put(now + op.facts->sfu_cycles, result);
    } else if (op.facts->unit == Unit::dp) {
      constexpr uint64_t after_last_beat = 6;
      dp_free_ = std::max(dp_free_, now + 1) + dp_beats_;
      dp_.put(dp_free_ + after_last_beat, {op.warp, op.facts->d, op.mask, true, nullptr, op.slot});
      dp_.put(dp_free_ + after_last_beat,
              {op.warp, op.facts->d + 1U, op.mask, true, op.facts, op.slot});
    } else {
      out.elsewhere = op;
    }
  }

  uint32_t bank_mask_;
  uint64_t dp_beats_;
  uint64_t dp_free_ = 0;  // From when its lanes can take another instruction.
  std::optional<Op> granted_;
  std::optional<Op> issuing_;
  uint64_t collector_free_ = 0;
  Pipe<Op> collected_;
  Pipe<Release> sp_releases_;
  Pipe<Result> sp_writes_;
  Pipe<Result> sfu_;
  Pipe<Result> dp_;
  std::optional<Result> late_;
  bool blocked_ = false;  // The SP is writing the bank that `late_` wants.
  bool yields_ = false;
  uint64_t refusals_ = 0;
};

}  // namespace heddle::timing
