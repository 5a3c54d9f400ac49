// The preset beside the chip's published figures. The kernels check their own results.
#include <gtest/gtest.h>

#include "gen/config/load.h"
#include "tools/benchmark/workloads.h"

namespace heddle::benchmark {
namespace {

TEST(Gtx480, HasTheChipsLatenciesAndBandwidth) {
  Driver gpu = open_driver(DeviceKind::rtl, load_config("gtx480"), {.check = false});
  const Latencies latencies = chase_pointers(gpu, 160, 4224);
  EXPECT_NEAR(latencies.warm, (155 + 185) / 2.0, 15);
  EXPECT_NEAR(latencies.cold, (255 + 340) / 2.0, 42);

  constexpr uint32_t words = 1 << 20;
  const auto cycles = static_cast<double>(copy(gpu, words).statistics[Counter::cycles]);
  EXPECT_GT(8.0 * words / cycles * 700e6, 0.7 * 177e9);
}

TEST(Gtx480, WritesSumsToDramOnceUnderEveryChecker) {
  Driver gpu = open_driver(DeviceKind::rtl, load_config("gtx480"));
  EXPECT_EQ(accumulate(gpu, 64).statistics[Counter::bytes_written], 4U * 64 * 64);
}

}  // namespace
}  // namespace heddle::benchmark
