#include "gen/policies/policy.h"

namespace heddle::gen {

// FCBWS (Zhao and others, 2020): kernels take turns to issue, each of them greedy-then-oldest, and
// an access that would block the cache is held back. The paper's predictor is not known to us; the
// one in the memory gate is Heddle's own. With one kernel, this is gto.
Policy fcbws(const PolicyInputs& in) {
  if (!in.kernels) return gto(in);
  Module& m = in.m;
  const Kernels& kernels = *in.kernels;
  const Signal allowed = m.let("fcbws_allowed", ~kernels.blocking());
  const Signal willing = m.let("fcbws_willing", in.ready & allowed);
  const Signal previous = m.let("fcbws_previous", kernels.slots_of(in.last_granted));
  const Signal turn = first_after(
      m, "fcbws_turn", m.let("fcbws_willing_slots", kernels.slots_of(willing)), previous);

  m.comment("The warp of each kernel that issued last.");
  const Signal earlier = m.reg("fcbws_earlier", {.width = in.s.warps, .reset = 0});
  const Signal latest =
      m.let("fcbws_latest", (earlier & ~kernels.warps_of(previous)) | in.last_granted);
  earlier.next(latest);
  const Signal own = m.let("fcbws_own", willing & kernels.warps_of(turn));
  return {.order = Order::oldest_first,
          .allowed = allowed,
          .preferred = mux(any(own & latest), own & latest, own)};
}

}  // namespace heddle::gen
