// All that a plugin needs. The manual's page on plugins describes it.
#pragma once

#include "gen/core/lane.h"
#include "gen/memory/l1_policies.h"
#include "gen/policies/throttle.h"
#include "tb/check/cycles/l1_tags.h"
#include "tb/check/cycles/policy.h"

namespace heddle {

// For a declaration's `.model`. The constructor may take the Config.
template <typename Model>
inline constexpr auto make_model = [](const Config& config) {
  using Base = std::conditional_t<std::derived_from<Model, timing::PolicyModel>,
                                  timing::PolicyModel, timing::ReplacementModel>;
  if constexpr (std::constructible_from<Model, const Config&>) {
    return std::shared_ptr<Base>(std::make_shared<Model>(config));
  } else {
    return std::shared_ptr<Base>(std::make_shared<Model>());
  }
};

}  // namespace heddle
