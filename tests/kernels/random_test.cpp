// A seeded share of `heddle verify`, on the models that the other tests have built.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/kernels/kernel_test.h"
#include "tools/verify/campaigns.h"

namespace heddle {
namespace {

using RandomPrograms = KernelTest;

TEST_P(RandomPrograms, PassEveryChecker) {
  const bool has_every_policy = config_.scheduler.policies.size() > 2;
  const uint64_t programs = GetParam() == "fermi" ? 30 : has_every_policy ? 200 : 80;
  const std::string report = run_programs({config_}, {.seed = 1000, .programs = programs});
  EXPECT_THAT(report, testing::HasSubstr(fmt::format("Passed: {} random programs", programs)));
  const size_t policies = config_.scheduler.policies.size();
  EXPECT_THAT(report, testing::ContainsRegex(fmt::format("policies +{0} of +{0}\n", policies)));
}

RUN_ON(RandomPrograms, "tiny", "small", "fermi", "cramped", "contended", "narrow", "uncoalesced");

}  // namespace
}  // namespace heddle
