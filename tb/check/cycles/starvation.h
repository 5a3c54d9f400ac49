#pragma once

#include <algorithm>

#include "tb/check/cycles/warp_sets.h"

namespace heddle::timing {

// For a policy that has no model: how long each of a scheduler's warps has been passed over.
class Starvation {
 public:
  // Time slices would have given every warp its turn in so many cycles.
  Starvation(int warps, int time_slice)
      : patience_((warps + 1) * (time_slice == 0 ? 32768 : std::max(time_slice, 1024))) {}

  // The warps that have been ready for that long, while none of them issued and no warp ended. One
  // that is `held` for another kernel's sake starts to wait anew.
  WarpSet step(const WarpSets& warps, WarpSet held) {
    if ((std::exchange(resident_, warps.resident) & ~warps.resident) != 0) waited_ = {};
    WarpSet starved = 0;
    for_each_lane(warps.ready, [&](size_t warp) {
      waited_[warp] = holds(warps.granted | held, warp) ? 0 : waited_[warp] + 1;
      place(starved, warp, waited_[warp] > patience_);
    });
    return starved;
  }

 private:
  int patience_;
  WarpSet resident_ = 0;
  std::array<int, 64> waited_{};
};

}  // namespace heddle::timing
