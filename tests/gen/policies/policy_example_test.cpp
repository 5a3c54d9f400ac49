// The example of docs/adding-a-policy.md, which stands in for caws here.
#include <gtest/gtest.h>

#include <algorithm>

#include "gen/config/load.h"
#include "host/driver/compile.h"
#include "host/driver/driver.h"
#include "support/files.h"
#include "tb/check/cycles/policy.h"

namespace heddle {

// As under a new name, it has no reference model.
std::unique_ptr<timing::PolicyModel> timing::make_policy_model(const std::string& /*name*/,
                                                               const Config& /*config*/) {
  return nullptr;
}

namespace {

TEST(PolicyExample, HasUnderFiftyLines) {
  const auto lines = std::ranges::count(read_file(EXAMPLE_SOURCE, SIZE_MAX), '\n');
  EXPECT_GT(lines, 10);
  EXPECT_LT(lines, 50);
}

// The real caws never throttles.
TEST(PolicyExample, RunsUnderLockstepAndThrottlesAsItsRegisterSays) {
  const auto throttled_slots = [](int limit) {
    const Config config = load_config(
        "tiny", {"scheduler.policy=caws", "scheduler.warp_limit=" + std::to_string(limit)});
    Driver driver = open_driver(DeviceKind::rtl, config);
    Program program = driver.load(
        compile_file(HEDDLE_SOURCE_DIR "/firmware/examples/saxpy.cl", {}, driver.target()));
    const Buffer x = driver.allocate("x", 1024);
    const Buffer y = driver.allocate("y", 1024);
    return driver.launch(program,
                         {.grid = {256}, .arguments = {value(2.0F), x, y}})[Counter::throttled];
  };
  EXPECT_GT(throttled_slots(1), 0U);
  EXPECT_EQ(throttled_slots(64), 0U);
}

}  // namespace
}  // namespace heddle
