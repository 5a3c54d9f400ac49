#pragma once

#include "tb/check/cycles/l2_bank.h"
#include "tb/check/cycles/memory_arbiter.h"

namespace heddle::timing {

// The L2's banks, their channels' arbiters, and what has them sweep. It outlasts the kernels.
class L2 {
 public:
  L2(Context& context, bool after_reset);

  [[nodiscard]] L2Bank& bank(size_t number) { return banks_[number]; }
  [[nodiscard]] bool has_room(size_t bank) const {
    return !is_due() && round_ == Round::none && banks_[bank].has_room();
  }
  [[nodiscard]] bool drops_range() const {
    return range_due_ || (round_ != Round::none && sweep_.drops_range);
  }
  // The addresses of the previous cycle's.
  [[nodiscard]] const std::vector<uint32_t>& write_backs() const { return write_backs_; }
  void reset_arbiters();

  // `ending` are the slots that have only to wait for the L2. Returns those that need no longer.
  WarpSet step(uint64_t now, WarpSet ending, std::span<const FromPort> from, std::span<ToPort> out);

 private:
  enum class Round : uint8_t { none, begin, sweep };

  [[nodiscard]] bool is_due() const { return all_due_ || range_due_ || ending_ != 0; }
  void step_channel(uint64_t now, size_t channel, const FromPort& from, ToPort& out);

  Context& context_;
  std::vector<L2Bank> banks_;
  std::vector<MemoryArbiter> arbiters_;
  std::vector<uint32_t> write_backs_;
  Round round_ = Round::none;
  Sweep sweep_;
  WarpSet served_ = 0;  // By that sweep.
  WarpSet ending_ = 0;
  bool all_due_ = false;
  bool range_due_ = false;
  bool failed_ = false;
};

}  // namespace heddle::timing
