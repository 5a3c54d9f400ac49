#include "gen/policies/throttle.h"

namespace heddle::gen {

// Static warp limiting: greedy-then-oldest among the oldest `warp_limit` warps.
Policy swl(const PolicyInputs& in) {
  return {.order = Order::oldest_first,
          .greedy = true,
          .allowed = admit_oldest(in, "swl", in.tuning["warp_limit"])};
}

}  // namespace heddle::gen
