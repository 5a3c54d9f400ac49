#pragma once

#include <algorithm>
#include <bit>
#include <utility>

#include "tb/trace/records.h"

namespace heddle::timing {

inline constexpr WarpSet every_warp = ~WarpSet{0};

constexpr WarpSet only(size_t warp) { return WarpSet{1} << warp; }
constexpr size_t first_of(WarpSet warps) { return static_cast<size_t>(std::countr_zero(warps)); }
constexpr bool holds(WarpSet warps, size_t warp) { return ((warps >> warp) & 1) != 0; }
constexpr void place(WarpSet& warps, size_t warp, bool member) {
  warps = member ? warps | only(warp) : warps & ~only(warp);
}

// The first of `warps` after the one in `last`, going round. With no last one, the lowest.
constexpr WarpSet next_in_turn(WarpSet warps, WarpSet last) {
  if (warps == 0) return 0;
  const int start = last == 0 ? 0 : std::countr_zero(last) + 1;
  return std::rotl(only(first_of(std::rotr(warps, start))), start);
}

}  // namespace heddle::timing
