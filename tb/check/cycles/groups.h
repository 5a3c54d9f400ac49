#pragma once

#include "tb/check/cycles/warp_starter.h"

namespace heddle::timing {

// A set of warps for each scheduler.
using CoreSet = std::array<WarpSet, max_schedulers>;

// The places for work-groups, and their barriers.
class Groups {
 public:
  explicit Groups(const Config& config)
      : schedulers_(static_cast<size_t>(config.core.schedulers)) {}

  [[nodiscard]] uint64_t occupied() const { return occupied_; }
  [[nodiscard]] const CoreSet& released() const { return released_; }

  // Only a group whose last warp has started can open its barrier or give up its place.
  void step(const CoreSet& resident, const CoreSet& at_barrier, const WarpStart* start) {
    if (resident != resident_ || at_barrier != at_barrier_) look_at_warps(resident, at_barrier);
    if (start == nullptr) return;
    const uint32_t warp = start->record.warp;
    members_[start->place][warp % schedulers_] |= only(warp / schedulers_);
    occupied_ |= only(start->place);
    if (start->ends_group) complete_ |= only(start->place);
  }

 private:
  void look_at_warps(const CoreSet& resident, const CoreSet& at_barrier) {
    resident_ = resident;
    at_barrier_ = at_barrier;
    released_ = {};
    for_each_lane(occupied_, [&](size_t place) {
      CoreSet& members = members_[place];
      bool runs = !holds(complete_, place);
      for (size_t k = 0; k < schedulers_; ++k) {
        members[k] &= resident[k];
        runs = runs || (members[k] & ~at_barrier[k]) != 0;
      }
      if (runs) return;
      for (size_t k = 0; k < schedulers_; ++k) released_[k] |= members[k];
      if (members != CoreSet{}) return;
      occupied_ &= ~only(place);
      complete_ &= ~only(place);
    });
  }

  size_t schedulers_;
  std::array<CoreSet, 32> members_{};
  uint64_t occupied_ = 0;
  uint64_t complete_ = 0;
  CoreSet resident_{};
  CoreSet at_barrier_{};
  CoreSet released_{};
};

}  // namespace heddle::timing
