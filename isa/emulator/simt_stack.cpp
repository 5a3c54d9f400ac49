#include "isa/emulator/simt_stack.h"

namespace heddle {

void SimtStack::branch(LaneMask taken, uint32_t target, uint32_t reconvergence) {
  if (taken == 0 || taken == mask_) {
    go_to(taken == 0 ? pc_ + 1 : target);
    return;
  }
  // A path that starts at the reconvergence point is never pushed, which bounds the stack.
  const bool taken_waits = target == reconvergence;
  const bool rest_waits = !taken_waits && pc_ + 1 == reconvergence;
  const LaneMask other = taken_waits || rest_waits ? 0 : taken;
  if (other != 0 || reconvergence != reconvergence_) {
    frames_.push_back({target, other, mask_, reconvergence_});
  }
  reconvergence_ = reconvergence;
  mask_ = rest_waits ? taken : mask_ & ~taken;
  go_to(rest_waits ? target : pc_ + 1);
}

void SimtStack::end_lanes() {
  runnable_ &= ~mask_;
  mask_ = 0;
  if (runnable_ != 0) {
    reconverge();
    return;
  }
  frames_.clear();
  reconvergence_ = no_reconvergence;
  pc_ = resume_pc_;
  mask_ = parked_;
}

bool SimtStack::park_lanes() {
  if (parked_ != 0 && resume_pc_ != pc_ + 1) return false;
  parked_ |= mask_;
  resume_pc_ = pc_ + 1;
  end_lanes();
  return true;
}

void SimtStack::leave_barrier() {
  runnable_ = parked_;
  parked_ = 0;
}

void SimtStack::reconverge() {
  while ((pc_ == reconvergence_ || mask_ == 0) && !frames_.empty()) {
    Frame& top = frames_.back();
    if (top.other_mask != 0) {
      pc_ = top.other_pc;
      mask_ = top.other_mask;
      top.other_mask = 0;
    } else {
      pc_ = reconvergence_;
      mask_ = top.outer_mask & runnable_;
      reconvergence_ = top.outer_reconvergence;
      frames_.pop_back();
    }
  }
  // Only malformed code loses lanes, by sending them to no_reconvergence. They fault there.
  if (mask_ == 0) {
    pc_ = no_reconvergence;
    mask_ = runnable_;
  }
}

}  // namespace heddle
