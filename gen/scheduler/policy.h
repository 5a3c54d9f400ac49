// What a scheduling policy sees and what it decides. Signals that are as wide as the scheduler has
// warps are sets of warps.
#pragma once

#include <optional>

#include "gen/scheduler/ages.h"

namespace heddle::gen {

struct PolicyInputs {
  Module& m;
  const Ages& ages;
  Signal resident;
  Signal at_barrier;
  Signal ready;           // Could issue now.
  Signal next_is_memory;  // Meaningful for ready warps.
  Bundle tuning;          // The registers that the host sets.
  Bundle l1;              // What the core's L1 did lately: hit, miss and stall, one bit each.
};

enum class Order : uint8_t { round_robin, oldest_first };

struct Policy {
  Order order;
  bool greedy = false;              // The warp that issued last goes first.
  std::optional<Signal> allowed{};  // The warps that may issue, if the policy throttles.
};

Policy lrr(const PolicyInputs& in);
Policy gto(const PolicyInputs& in);
Policy swl(const PolicyInputs& in);

// In the order of policy_names.
inline constexpr std::array policy_builders{lrr, gto, swl};

}  // namespace heddle::gen
