// What a scheduling policy sees and what it decides. Signals that are as wide as the scheduler has
// warps are sets of warps. A policy's registers are reset for each kernel that finds the GPU idle,
// and change only while it is the one in use.
#pragma once

#include <optional>

#include "gen/links/plugin_hardware.h"
#include "gen/policies/ages.h"
#include "gen/policies/kernels.h"
#include "gen/policies/watch.h"

namespace heddle::gen {

struct PolicyInputs {
  Module& m;
  const Shape& s;
  const Ages& ages;
  Bundle tuning;  // The registers that the host sets.
  Signal resident;
  Signal launched;  // At most one, in the cycle before it is resident.
  Signal at_barrier;
  Signal ready;           // Could issue now.
  Signal next_is_memory;  // Meaningful for ready warps.
  // The core's L1 in the previous cycle, which all schedulers see alike:
  //   hit, miss, merge   a load read `line`; `first` if it read no other before
  //   stall              an access had to wait
  //   evicts             `evicted_line` left the cache
  //   free_mshrs
  Bundle l1;
  Watched watched;
  const std::optional<Kernels>& kernels;  // Only with several kernel slots.
  Signal last_granted;
};

enum class Order : uint8_t { round_robin, oldest_first };

struct Policy {
  Order order;
  bool greedy = false;                // The warp that issued last goes first.
  std::optional<Signal> allowed{};    // The warps that may issue, if the policy throttles.
  std::optional<Signal> preferred{};  // These go before the others, though after the greedy choice.
  std::optional<Signal> loosened{};   // While this bit is high, the order is plain round-robin.
  std::optional<Signal> admitted{};   // For reports: those within its limit, if more are allowed.
  Signal report{};                    // Up to 8 bits, for every scheduler's `watched.reports`.
  std::optional<Signal> pauses_slices{};  // While this bit is high, time slices stand still.
};

#define HEDDLE_DECLARE(name) Policy name(const PolicyInputs& in);
HEDDLE_POLICIES(HEDDLE_DECLARE)
#undef HEDDLE_DECLARE

}  // namespace heddle::gen
