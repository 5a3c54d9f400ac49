#include <gmock/gmock.h>

#include "tools/cli/launch_progress.h"

namespace heddle {
namespace {

using namespace std::chrono_literals;
using testing::EndsWith;

TEST(LaunchProgress, EstimatesWhatRemainsFromThePaceOfTheGroups) {
  LaunchProgress progress;
  const auto after = [&](std::chrono::seconds time, uint64_t groups, uint64_t issued) {
    LaunchStatistics so_far;
    so_far.kernel = "k";
    so_far.grid = {6400, 1, 1};
    so_far.group = {64, 1, 1};
    so_far.counters[static_cast<size_t>(Counter::groups)] = groups;
    so_far.counters[static_cast<size_t>(Counter::issued)] = issued;
    return progress.describe(so_far, LaunchProgress::Time(time));
  };
  EXPECT_THAT(after(1s, 4, 10), EndsWith("4 of 100 work-groups started"));
  EXPECT_THAT(after(61s, 14, 20), EndsWith("about 9 min left"));
  EXPECT_TRUE(progress.is_due_in_log(LaunchProgress::Time(61s)));
  EXPECT_FALSE(progress.is_due_in_log(LaunchProgress::Time(62s)));
  // The next launch of the same kernel starts afresh.
  EXPECT_THAT(after(70s, 4, 5), EndsWith("started"));
  EXPECT_THAT(after(80s, 54, 9), EndsWith("about 10 s left"));
}

}  // namespace
}  // namespace heddle
