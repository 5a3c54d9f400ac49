#include "isa/emulator/loop_watch.h"

#include <algorithm>

namespace heddle {

void LoopWatch::look(const Warp& warp, uint64_t epoch, size_t period) {
  // Comparing costs a pass over the registers, too much for every turn of a short loop.
  constexpr int most_comparisons = 4;
  if (looping(epoch)) return;
  if (age_ >= period) {
    earlier_ = warp;
    epoch_ = epoch;
    age_ = 0;
    comparisons_ = 0;
    barrier_since_ = false;
    proved_ = false;
  } else if (earlier_ && epoch == epoch_ && comparisons_ < most_comparisons &&
             warp.simt() == earlier_->simt()) {
    ++comparisons_;
    proved_ = warp.same_state(*earlier_);
  }
}

bool loops_forever(std::span<const WatchedWarp> warps, uint64_t epoch) {
  const auto stuck = [&](const WatchedWarp& one) {
    if (one.watch->looping(epoch)) return true;
    return one.warp->simt().state() == SimtStack::State::at_barrier &&
           std::ranges::any_of(warps, [&](const WatchedWarp& other) {
             return other.warp->group() == one.warp->group() && other.watch->blocks_barrier(epoch);
           });
  };
  return !warps.empty() && std::ranges::all_of(warps, stuck);
}

}  // namespace heddle
