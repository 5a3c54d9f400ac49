// Keeps every policy from starving a warp. While warps end, each becomes the oldest in time. When
// none does, as when the old ones spin on a flag that a young one is to set, they take turns.
#pragma once

#include "gen/links/shape.h"

namespace heddle::gen {

struct TimeSlices {
  Signal favoured;  // The warp whose slice it is, which no policy may hold back.
  Signal promoted;  // The same, as the slice begins: it becomes the oldest.
};

TimeSlices time_slices(Module& m, const Signal& resident, const Signal& launched,
                       const Signal& length, const Signal& pauses);

}  // namespace heddle::gen
