#pragma once

#include <vector>

#include "tb/check/cycles/coalescer.h"
#include "tb/check/cycles/queues.h"
#include "tb/check/cycles/warp_sets.h"

namespace heddle::timing {

// From the LSU's queues to access control: two stages of the address unit, the coalescer with room
// for two requests, and the bank arbiter.
class LsuFront {
 public:
  explicit LsuFront(const Config& config)
      : config_(config), queues_(static_cast<size_t>(config.core.schedulers)) {}

  // What access control is offered.
  [[nodiscard]] const Pass* pass() const { return pass_.op ? &pass_ : nullptr; }
  [[nodiscard]] const MemoryOp* next() const {
    return requests_held_ > 0 ? passes_.front().op.get() : nullptr;
  }
  // The slot whose access faults, as a set.
  [[nodiscard]] WarpSet faults() const { return faults_; }

  // After `step`.
  void enqueue(size_t scheduler, std::shared_ptr<MemoryOp> op) {
    queues_[scheduler].push(std::move(op));
    waiting_ |= only(scheduler);
  }

  // A pass that `leaves` is followed at once only if that was `certain` before the tags answered.
  // Returns the set of the one scheduler whose queue has a place more.
  WarpSet step(bool leaves, bool certain, WarpSet dying, std::optional<Pass> retry,
               bool holds_next) {
    const WarpSet dead = dying | faulted_;
    faulted_ &= ~dying;
    faults_ = 0;
    const bool coalescer_has_room = requests_held_ < 2;
    const bool arbiter_moves = !pass_.op || certain;
    if (leaves) pass_.op = nullptr;
    if (arbiter_moves && retry) {
      pass_ = std::move(*retry);
    } else if (arbiter_moves && requests_held_ > 0 && !holds_next) {
      pass_ = std::move(passes_.front());
      passes_.pop_front();
      if (pass_.ends_request) --requests_held_;
    }
    if (checked_ && checked_->requests == 0) {
      checked_.reset();
    } else if (checked_ && coalescer_has_room) {
      ++requests_held_;
      --checked_->requests;
      if (checked_->known_early) checked_.reset();
    }
    if (!checked_ && added_) {
      const bool is_dead = holds(dead, added_->slot);
      if (added_->faults && !is_dead) faulted_ |= faults_ = only(added_->slot);
      if (added_->faults || is_dead) added_->kind = MemoryOp::Kind::fence;
      checked_ = split_access(config_, added_, passes_);
      added_ = nullptr;
    }
    if (added_ || waiting_ == 0) return 0;
    last_served_ = next_in_turn(waiting_, last_served_);
    auto& queue = queues_[first_of(last_served_)];
    added_ = queue.pop();
    if (queue.empty()) waiting_ &= ~last_served_;
    return last_served_;
  }

 private:
  const Config& config_;
  std::vector<Ring<std::shared_ptr<MemoryOp>, 16>> queues_;
  WarpSet waiting_ = 0;  // These two are sets of schedulers.
  WarpSet last_served_ = 0;
  std::shared_ptr<MemoryOp> added_;
  std::optional<Split> checked_;  // With the requests that it has yet to make.
  int requests_held_ = 0;
  std::deque<Pass> passes_;
  Pass pass_;
  WarpSet faults_ = 0;
  WarpSet faulted_ = 0;  // Until they are dying.
};

}  // namespace heddle::timing
