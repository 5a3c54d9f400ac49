#include "tools/report/path_stack.h"

#include <bit>

namespace heddle::report {

bool PathStack::advance(uint32_t pc, LaneMask mask, const Instruction& instruction,
                        std::span<InstructionProfile> profile) {
  bool changed = true;
  if (runnable_ == 0) {  // The warp starts, or leaves a barrier.
    clear(profile);
    runnable_ = mask;
  } else if ((last_->opcode == Opcode::cbr || last_->opcode == Opcode::cbrz) &&
             mask != last_mask_ && (mask & ~last_mask_) == 0) {
    split(mask, profile);
  } else {
    changed = unwind(pc, mask, profile);
  }
  if (instruction.opcode == Opcode::barrier || instruction.opcode == Opcode::ret) {
    runnable_ &= ~mask;
  }
  ++count_;
  last_ = &instruction;
  last_pc_ = pc;
  last_mask_ = mask;
  return changed;
}

void PathStack::clear(std::span<InstructionProfile> profile) {
  for (Frame& frame : frames_) charge(frame, profile);
  frames_.clear();
  runnable_ = 0;
}

void PathStack::split(LaneMask running, std::span<InstructionProfile> profile) {
  ++profile[last_pc_].splits;
  const uint32_t join = last_->reconvergence;
  const bool one_sided = last_->target == join || last_pc_ + 1 == join;
  const uint32_t outer_join = frames_.empty() ? no_reconvergence : frames_.back().join;
  frames_.push_back({.branch = last_pc_,
                     .join = join,
                     .waiting_pc = last_->target,
                     .outer = last_mask_,
                     .running = running,
                     .waiting = one_sided ? 0 : last_mask_ & ~running,
                     .in_hardware = !one_sided || join != outer_join,
                     .since = count_});
}

bool PathStack::unwind(uint32_t pc, LaneMask mask, std::span<InstructionProfile> profile) {
  bool changed = false;
  for (; !frames_.empty(); frames_.pop_back()) {
    Frame& top = frames_.back();
    if ((mask & ~top.running) == 0 && pc != top.join) break;
    changed = true;
    charge(top, profile);
    if (mask != top.waiting) continue;
    top.running = mask;
    top.waiting = 0;
    break;
  }
  return changed;
}

void PathStack::charge(Frame& frame, std::span<InstructionProfile> profile) const {
  const auto idle = static_cast<uint64_t>(std::popcount(frame.outer & ~frame.running));
  profile[frame.branch].idle_lanes += idle * (count_ - frame.since);
  frame.since = count_;
}

}  // namespace heddle::report
