#include "gen/policies/selection.h"

namespace heddle::gen {
namespace {

// For each policy that is built, whether it is in use. The first stands in for any that is not
// built.
std::vector<Signal> decode_register(const PolicyInputs& in) {
  const std::vector<std::string>& names = in.s.config.scheduler.policies;
  std::vector<Signal> in_use{ones(1)};
  for (size_t i = 1; i < names.size(); ++i) {
    in_use.push_back(
        in.m.delay("uses_" + names[i], in.tuning["policy"] == policy_number(names[i])));
    in_use.front() = in_use.front() & ~in_use.back();
  }
  return in_use;
}

}  // namespace

void declare_policies(Plugin& plugin){
#define HEDDLE_DECLARE(policy_name) plugin.policy({.name = #policy_name, .build = (policy_name)});
    HEDDLE_POLICIES(HEDDLE_DECLARE)
#undef HEDDLE_DECLARE
}

Selection select_policy(const PolicyInputs& inputs) {
  const std::vector<std::string>& names = inputs.s.config.scheduler.policies;
  const std::vector<Signal> in_use = decode_register(inputs);
  Selection merged{zeros(1),     zeros(1),     std::nullopt,
                   std::nullopt, std::nullopt, zeros(report_bits)};
  for (size_t i = 0; i < names.size(); ++i) {
    const Signal& chosen = in_use[i];
    const auto merge_set = [&](std::optional<Signal>& all, const std::optional<Signal>& own) {
      if (own) all = mux(chosen, *own, all.value_or(ones(inputs.s.warps)));
    };
    Policy policy{};
    // A simulator then skips the policies that are not in use.
    const Declared<PolicyDeclaration>& declared = policy_named(names[i]);
    build_declared(inputs.m, declared, declared.counters, [&] {
      inputs.m.when(chosen, [&] { policy = declared.build(inputs); });
      for (const auto& set : {policy.allowed, policy.preferred, policy.admitted}) {
        if (set && set->width() != inputs.s.warps)
          design_error(declared.location,
                       "a set that the policy returns needs a bit for each warp");
      }
    });
    const Signal orders = policy.loosened ? chosen & ~*policy.loosened : chosen;
    if (policy.greedy) merged.greedy = merged.greedy | orders;
    if (policy.order == Order::oldest_first) merged.by_age = merged.by_age | orders;
    merge_set(merged.allowed, policy.allowed);
    merge_set(merged.preferred, policy.preferred);
    merge_set(merged.admitted, policy.admitted ? policy.admitted : policy.allowed);
    if (policy.pauses_slices)
      merged.pauses_slices = merged.pauses_slices | (chosen & *policy.pauses_slices);
    if (policy.report.width() > 0) {
      merged.report = mux(chosen, policy.report.resize(report_bits), merged.report);
    }
  }
  return merged;
}

}  // namespace heddle::gen
