// Launches and groups that are left to the emulator.
#include <numeric>

#include "gen/config/load.h"
#include "host/driver/compile.h"
#include "host/driver/driver.h"
#include "tests/host/sharing/shared_gpu.h"
#include "tests/support/expect_error.h"
#include "tests/support/program.h"

namespace heddle {
namespace {

class TimedPartTest : public ProgramTest {
 protected:
  static constexpr uint32_t width = 18, height = 40;

  // Each launch depends on those before it, and on the size of the whole grid.
  void open(const std::string& config, const TimedPart& part) {
    write("k.cl", R"(kernel void k(global uint* p, uint step, uint stray) {
      const uint at = get_global_id(1) * get_global_size(0) + get_global_id(0);
      for (uint i = 0; i < get_global_id(1) + 16; ++i) ((volatile global uint*)p)[at] += 1;
      p[at + (at == stray ? 1000 : 0)] = 3 * p[at] + step + get_num_groups(1);
    })");
    driver.emplace(open_driver(DeviceKind::rtl, load_config(config), {.timed_part = part}));
    program = driver->load(compile_file(folder / "k.cl", {}, driver->target()));
  }

  static Launch launch_on(const Buffer& data, uint32_t step, uint32_t queue = 0,
                          uint32_t stray = UINT32_MAX) {
    return {.grid = {width, height},
            .group = {4, 2},
            .arguments = {data, value(step), value(stray)},
            .queue = queue};
  }

  Buffer allocate() { return driver->allocate("data", 4 * width * height); }

  void expect_results(const Buffer& data, uint32_t launches) {
    std::vector<uint32_t> wanted(width * height);
    for (uint32_t step = 0; step < launches; ++step) {
      for (uint32_t at = 0; at < wanted.size(); ++at)
        wanted[at] = 3 * (wanted[at] + at / width + 16) + step + height / 2;
    }
    EXPECT_EQ(std::memcmp(driver->read(data).data(), wanted.data(), data.size), 0);
  }

  std::optional<Driver> driver;
  Program program;
};

TEST_F(TimedPartTest, SkipsAndSamplesInOrderOnEveryQueue) {
  for (const std::string& config : Words{"tiny", shared_gpu_file}) {
    open(config, {.skip_launches = 1, .time_launches = 3, .sample_groups = 7});
    const std::array data{allocate(), allocate()};
    for (uint32_t number = 0; number < 6; ++number)
      driver->submit(program, launch_on(data[number % 2], number / 2, number % 2));
    for (uint32_t number = 0; number < 6; ++number) {
      const Ending ending = driver->wait_for_any();
      ASSERT_FALSE(ending.error);
      const bool is_timed = ending.ticket >= 2 && ending.ticket <= 4;
      EXPECT_EQ(ending.statistics.device, is_timed ? "rtl" : "emulator");
      EXPECT_EQ(ending.statistics[Counter::groups], is_timed ? 7 : 100);
      EXPECT_EQ(ending.statistics.estimated_cycles.has_value(), is_timed);
    }
    for (const Buffer& each : data) expect_results(each, 3);
  }
}

TEST_F(TimedPartTest, EstimatesGroupsThatGrowLonger) {
  open("tiny", {.sample_groups = 100});
  const LaunchStatistics whole = driver->launch(program, launch_on(allocate(), 0));
  EXPECT_EQ(whole.estimated_cycles, whole[Counter::cycles]);
  open("tiny", {.sample_groups = 50});
  const LaunchStatistics sample = driver->launch(program, launch_on(allocate(), 0));
  EXPECT_LT(5 * sample[Counter::cycles], 2 * whole[Counter::cycles]);
  EXPECT_NEAR(static_cast<double>(sample.estimated_cycles.value_or(0)) /
                  static_cast<double>(whole[Counter::cycles]),
              1, 0.1);
}

TEST_F(TimedPartTest, ALaunchThatIsCutShortIsUndoneAndEstimated) {
  for (const std::string& config : Words{"tiny", shared_gpu_file}) {
    open(config, {.sample_cycles = 1'000'000});
    const LaunchStatistics whole = driver->launch(program, launch_on(allocate(), 0));
    EXPECT_EQ(whole.estimated_cycles, whole[Counter::cycles]);

    open(config, {.sample_cycles = whole[Counter::cycles] / 3});
    const std::array data{allocate(), allocate()};
    for (uint32_t number = 0; number < 4; ++number)
      driver->submit(program, launch_on(data[number % 2], number / 2, number % 2));
    for (uint32_t number = 0; number < 4; ++number) {
      const Ending ending = driver->wait_for_any();
      ASSERT_FALSE(ending.error);
      EXPECT_LT(2 * ending.statistics[Counter::cycles], whole[Counter::cycles]);
      EXPECT_NEAR(static_cast<double>(ending.statistics.estimated_cycles.value_or(0)) /
                      static_cast<double>(whole[Counter::cycles]),
                  1, 0.1);
    }
    for (const Buffer& each : data) expect_results(each, 2);
  }
}

TEST_F(TimedPartTest, AMistakeInEitherPartIsNamedAndTheNextLaunchIsClean) {
  open("tiny", {.sample_groups = 3});
  for (const uint32_t stray : {1U, width * height - 1}) {
    const Buffer data = allocate();
    expect_error(Status::kernel_failed, {"k.cl:4", "outside every buffer"},
                 [&] { driver->launch(program, launch_on(data, 0, 0, stray)); });
    EXPECT_FALSE(driver->launches().back().estimated_cycles);
  }
  const Buffer data = allocate();
  driver->launch(program, launch_on(data, 0));
  expect_results(data, 1);
}

TEST_F(TimedPartTest, CancelsAQueueOnBothDevices) {
  open("tiny", {.time_launches = 1});
  const Buffer data = allocate();
  const Ticket first = driver->submit(program, launch_on(data, 0));
  driver->submit(program, launch_on(data, 1));
  driver->cancel(first);
  for (int i = 0; i < 2; ++i) EXPECT_TRUE(driver->wait_for_any().error);
  expect_results(data, 0);
}

}  // namespace
}  // namespace heddle
