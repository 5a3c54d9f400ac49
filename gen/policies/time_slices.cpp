#include "gen/policies/time_slices.h"

namespace heddle::gen {

TimeSlices time_slices(Module& m, const Signal& resident, const Signal& launched,
                       const Signal& length, const Signal& pauses) {
  const int warps = resident.width();
  m.comment("When no warp has ended for a time slice, the next in turn becomes the oldest.");
  const Signal left = m.reg("slice_left", {.width = length.width(), .reset = 0});
  const Signal turn = m.reg("slice_turn", {.width = warps, .reset = 1});
  const Signal seeking = m.reg("slice_seeking", {.reset = 0});
  const Signal slicing = m.reg("slicing", {.reset = 0});
  const Signal begins = m.reg("slice_begins", {.reset = 0});
  const Signal ended = m.delay("warp_ended", any(m.delay("was_resident", resident) & ~resident));

  const Signal restarts = m.let("slice_restarts", ended | (left == 0));
  left.next(mux(restarts, length, left) +
            repeat(~restarts & ~(pauses & (left != 1)), left.width()));
  // Ages ignores a promotion in the cycle of a launch.
  begins.next(begins & any(launched));
  m.when(ended, [&] {
     slicing.next(0);
     seeking.next(0);
   }).else_when(seeking | (left == 1), [&] {
    const Signal following =
        m.let("slice_following", concat({turn.slice(0, warps - 1), turn[warps - 1]}));
    const Signal found = m.let("slice_found", any(following & resident));
    turn.next(following);
    seeking.next(~found);
    slicing.next(found);
    begins.next(found);
  });
  return {.favoured = only_if(slicing, turn), .promoted = only_if(begins, turn)};
}

}  // namespace heddle::gen
