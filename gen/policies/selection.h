#pragma once

#include "gen/policies/policy.h"

namespace heddle::gen {

// The built-in policies, merged by the register that selects one. A set is missing if none has it.
struct Selection {
  Signal greedy;
  Signal by_age;
  std::optional<Signal> allowed;
  std::optional<Signal> preferred;
  std::optional<Signal> admitted;
  Signal report;
  Signal pauses_slices = zeros(1);
};

Selection select_policy(const PolicyInputs& inputs);

}  // namespace heddle::gen
