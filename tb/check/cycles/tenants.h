#pragma once

#include "tb/check/cycles/memory_gate.h"

namespace heddle::timing {

// The kernels that share a scheduler, and which of their warps are held back for another's sake.
class Tenants {
 public:
  explicit Tenants(const Context& context) : context_(context) {}

  [[nodiscard]] const BySlot<WarpSet>& warps() const { return warps_; }
  // These two are the slots that issued and wanted to issue a global access, a cycle ago.
  [[nodiscard]] WarpSet granted() const { return granted_; }
  [[nodiscard]] WarpSet wanting() const { return wanting_; }

  // Of the warps whose next instruction is a global access.
  [[nodiscard]] WarpSet stopped(WarpSet global, WarpSet slots, WarpSet but_for_seniors) const {
    return global & (warps_of(slots) | (warps_of(but_for_seniors) & ~seniors_));
  }
  [[nodiscard]] WarpSet held(WarpSet global, const Gates& gates) const {
    return warps_of(out_of_quota_) | stopped(global, gates.gated, gates.were_gated);
  }

  // Before the ages move on.
  void step(const View& view, const WarpSets& sets, const std::optional<Op>& launch) {
    granted_ = slots_of(sets.granted & view.next.global);
    wanting_ = slots_of(sets.independent & sets.admitted & view.next.global) & ~out_of_quota_;
    const WarpSet present = slots_of(view.resident);
    const bool shares = std::popcount(present) > 1;
    if (shares) {
      seniors_ = 0;
      for (const WarpSet own : warps_) seniors_ |= view.ages.oldest(own & view.running());
    }
    const bool binds =
        shares && (present & ~out_of_quota_) != 0 && epoch_ != issue_epoch_cycles - 1;
    epoch_ = binds ? epoch_ + 1 : 0;
    for (size_t k = 0; k < context_.slots; ++k) {
      const int quota = context_.quotas[k].issue;
      place(out_of_quota_, k, binds && quota > 0 && spent_[k] >= quota);
      spent_[k] = binds ? spent_[k] + int{(sets.granted & warps_[k]) != 0} : 0;
      if (launch) place(warps_[k], launch->warp, k == launch->slot);
    }
  }

 private:
  [[nodiscard]] WarpSet warps_of(WarpSet slots) const {
    WarpSet warps = 0;
    for_each_lane(slots, [&](size_t k) { warps |= warps_[k]; });
    return warps;
  }
  [[nodiscard]] WarpSet slots_of(WarpSet warps) const {
    WarpSet slots = 0;
    for (size_t k = 0; k < context_.slots; ++k) place(slots, k, (warps & warps_[k]) != 0);
    return slots;
  }

  const Context& context_;
  BySlot<WarpSet> warps_{};
  WarpSet seniors_ = 0;
  WarpSet out_of_quota_ = 0;
  int epoch_ = 0;
  BySlot<int> spent_{};
  WarpSet granted_ = 0;
  WarpSet wanting_ = 0;
};

}  // namespace heddle::timing
