#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "isa/emulator/warp.h"

namespace heddle {

// Proves that a warp only repeats itself: it came back to an earlier state, registers included,
// within one epoch. The owner starts a new epoch whenever memory changes, the clock is read, or a
// warp starts or ends, so nothing else can steer the warp.
class LoopWatch {
 public:
  // Call before instructions at which the warp's registers are all known. `period` is the longest
  // loop to look for, in calls.
  void observe(const Warp& warp, uint64_t epoch, size_t period) {
    if (++age_ >= period || (earlier_ && warp.simt().pc() == earlier_->simt().pc())) {
      look(warp, epoch, period);
    }
  }
  void note_barrier() { barrier_since_ = true; }

  [[nodiscard]] bool looping(uint64_t epoch) const { return proved_ && epoch == epoch_; }
  // A looping warp that never reaches a barrier holds the rest of its group there.
  [[nodiscard]] bool blocks_barrier(uint64_t epoch) const {
    return looping(epoch) && !barrier_since_;
  }

 private:
  void look(const Warp& warp, uint64_t epoch, size_t period);

  std::optional<Warp> earlier_;
  uint64_t epoch_ = 0;
  size_t age_ = 0;
  int comparisons_ = 0;
  bool barrier_since_ = false;
  bool proved_ = false;
};

struct WatchedWarp {
  const Warp* warp;
  const LoopWatch* watch;
};

// Whether none of these warps, which are all that have not ended, will ever start a new epoch.
bool loops_forever(std::span<const WatchedWarp> warps, uint64_t epoch);

// Long enough for a loop over all the code, and to make the watch cheap.
inline size_t loop_period(const RunningKernel& kernel) {
  return 256 + 2 * kernel.instructions_seen();
}

}  // namespace heddle
