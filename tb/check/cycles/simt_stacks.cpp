#include "tb/check/cycles/simt_stacks.h"

namespace heddle::timing {

SimtStacks::Outputs SimtStacks::step(uint64_t now, const Inputs& in) {
  Outputs out{.resumed = at_barrier_ & in.released};
  at_barrier_ &= ~in.released;
  begin_step(now, in);
  if (results_.has(now)) {
    const auto [warp, result] = results_.take();
    if (result == Result::goes_on || result == Result::diverges || result == Result::faults)
      out.resumed |= only(warp);
    if (result == Result::pops) to_pop_ |= only(warp);
    if (result == Result::arrives) at_barrier_ |= only(warp);
    if (result == Result::ends) resident_ &= ~only(warp);
    if (result == Result::faults) out.faults = only(paths_[warp].slot);
  }
  if (steps_.has(now)) {
    const Step step = steps_.take();
    const Result result = update(step);
    Path& path = paths_[step.op.warp];
    if (step.kind != Step::Kind::pop) latest_mask_ = step.op.mask;
    if (result == Result::faults)
      path = {.mask = latest_mask_, .runnable = latest_mask_, .slot = path.slot};
    if (result == Result::diverges) out.diverges = path.slot;
    results_.put(now + 1, {step.op.warp, result});
  }
  to_pop_ |= in.at_meeting;
  if (in.launch) {
    launching_ = in.launch;
    resident_ |= only(in.launch->warp);
  }
  return out;
}

// Control instructions go first, then a launch, then the lowest warp that has a frame to pop.
void SimtStacks::begin_step(uint64_t now, const Inputs& in) {
  constexpr uint64_t to_update = 2;
  if (in.control) {
    steps_.put(now + to_update, {Step::Kind::control, *in.control, in.taken});
  } else if (launching_) {
    steps_.put(now + to_update, {Step::Kind::launch, *std::exchange(launching_, std::nullopt), 0});
  } else if (to_pop_ != 0) {
    steps_.put(now + to_update,
               {Step::Kind::pop, {.warp = static_cast<uint32_t>(first_of(to_pop_))}, 0});
    to_pop_ &= to_pop_ - 1;
  }
}

SimtStacks::Result SimtStacks::update(const Step& step) {
  Path& path = paths_[step.op.warp];
  if (step.kind == Step::Kind::pop) return pop(path);
  if (step.kind == Step::Kind::launch) {
    path = {.mask = step.op.mask, .runnable = step.op.mask, .slot = step.op.slot};
    return Result::goes_on;
  }
  if (step.op.facts->row == nullptr) return Result::faults;
  return step.op.facts->drains ? leave(path, step.op) : branch(path, step.op, step.taken);
}

SimtStacks::Result SimtStacks::branch(Path& path, const Op& op, LaneMask taken) {
  const uint32_t target = op.facts->target;
  const uint32_t meeting = op.facts->reconvergence;
  const LaneMask staying = op.mask & ~taken;
  path.pc = staying == 0 ? target : op.pc + 1;
  if (staying == 0 || taken == 0) return Result::goes_on;

  const bool both_run = target != meeting && op.pc + 1 != meeting;
  if (both_run || meeting != path.meeting) {
    path.frames.push_back({target, both_run ? taken : 0, op.mask, path.meeting});
  }
  const bool only_jumpers_run = !both_run && target != meeting;
  if (only_jumpers_run) path.pc = target;
  path.mask = only_jumpers_run ? taken : staying;
  path.meeting = meeting;
  return Result::diverges;
}

// The active lanes end, or wait at a barrier.
SimtStacks::Result SimtStacks::leave(Path& path, const Op& op) {
  if (op.facts->opcode == Opcode::barrier) {
    if (path.parked != 0 && path.after_barrier != op.pc + 1) return Result::faults;
    path.parked |= op.mask;
    path.after_barrier = op.pc + 1;
  }
  path.runnable &= ~op.mask;
  path.mask = 0;
  if (path.runnable != 0) return Result::pops;
  path = {
      .pc = path.after_barrier, .mask = path.parked, .runnable = path.parked, .slot = path.slot};
  return path.mask != 0 ? Result::arrives : Result::ends;
}

SimtStacks::Result SimtStacks::pop(Path& path) {
  if (path.frames.empty()) return Result::faults;
  Frame& top = path.frames.back();
  if (top.other_mask != 0) {
    path.pc = top.other_pc;
    path.mask = std::exchange(top.other_mask, 0);
    return Result::goes_on;
  }
  path.pc = std::exchange(path.meeting, top.outer_meeting);
  path.mask = top.outer_mask & path.runnable;
  path.frames.pop_back();
  return path.mask == 0 || path.pc == path.meeting ? Result::pops : Result::goes_on;
}

}  // namespace heddle::timing
