#pragma once

#include "tb/check/cycles/coalescer.h"

namespace heddle::timing {

// The global loads that wait for an MSHR, oldest first. One that is being tried again stays here.
class ReplayQueue {
 public:
  explicit ReplayQueue(const Config& config)
      : spare_(static_cast<size_t>(config.core.schedulers * config.core.lanes)),
        depth_(std::max<size_t>(4, 2 * spare_)) {}

  [[nodiscard]] const Pass* oldest() const { return passes_.empty() ? nullptr : &passes_.front(); }
  [[nodiscard]] bool is_crowded() const { return passes_.size() > depth_ - spare_; }
  [[nodiscard]] bool is_ahead_of(const Pass& pass) const {
    return !passes_.empty() && !pass.again && pass.op->is_plain_global_load();
  }

  // What may follow `pass`, which access control has: a load from here, or else `next` unless it is
  // held.
  [[nodiscard]] const Pass* retry(const Pass* pass) const {
    const size_t tried = pass != nullptr && pass->again ? 1 : 0;
    return !blocked_ && passes_.size() > tried ? &passes_[tried] : nullptr;
  }
  [[nodiscard]] bool holds_back(const Pass* pass, const MemoryOp& next) const {
    if (passes_.empty() || (next.kind == MemoryOp::Kind::load && next.in_group)) return false;
    if (next.is_plain_global_load()) return passes_.size() >= depth_ - 1;
    return of_warp_[next.warp] > 0 ||
           (pass != nullptr && is_ahead_of(*pass) && pass->op->warp == next.warp);
  }

  void note_fill() { blocked_ = false; }
  void note_leaving(const Pass& pass, bool is_set_aside) {
    blocked_ = blocked_ || (is_set_aside && (pass.again || passes_.empty()));
    if (pass.again == is_set_aside) return;
    of_warp_[pass.op->warp] += is_set_aside ? 1 : -1;
    if (!is_set_aside) return passes_.pop_front();
    passes_.emplace_back(pass).again = true;
  }

 private:
  size_t spare_;
  size_t depth_;
  std::deque<Pass> passes_;
  std::array<int, 64> of_warp_{};
  bool blocked_ = false;
};

}  // namespace heddle::timing
