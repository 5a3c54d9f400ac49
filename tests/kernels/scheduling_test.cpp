// What every scheduling policy must do, and what sets each apart.
#include "gen/config/plugins.h"
#include "tests/kernels/kernel_test.h"

namespace heddle {
namespace {

class Policies : public KernelTest {
 protected:
  // The youngest warp may go at once, and each of the others spins until the next younger has gone.
  Launch relay() {
    const uint32_t warps = capacity() / lanes();
    baton_ = zeros(1);
    return {.grid = {capacity()},
            .group = {capacity()},
            .arguments = {baton_, value(warps), value(lanes())}};
  }
  static constexpr const char* relay_source = R"(
      kernel void k(volatile global uint* baton, uint warps, uint lanes) {
        const uint place = warps - 1 - get_global_id(0) / lanes;
        while (*baton != place) {}
        *baton = place + 1;
      })";

  Buffer baton_;
};
RUN_ON(Policies, "cramped");

TEST_P(Policies, NoneStarvesTheWarpThatTheOthersWaitFor) {
  for (const std::string& policy : config_.scheduler.policies) {
    driver_->set_scheduling(
        {.policy = policy, .warp_limit = 1, .time_slice = 300, .active_warps = 1});
    run(relay_source, relay());
    EXPECT_EQ(download(baton_), Words{capacity() / lanes()}) << policy;
  }
}

TEST_P(Policies, TheDefaultTimeSliceEndsTheWaitAndWithoutOneItLasts) {
  driver_->set_scheduling({.policy = "swl", .warp_limit = 1});
  run(relay_source, relay());
  EXPECT_EQ(download(baton_), Words{capacity() / lanes()});

  driver_->set_scheduling({.policy = "swl", .warp_limit = 1, .time_slice = 0});
  Program program = compile(relay_source);
  EXPECT_NE(failure(program, relay(), Status::kernel_failed).find("warp 6"), std::string::npos);
}

class Throttles : public KernelTest {
 protected:
  // Each lane reads its own line again and again: a warp needs a quarter of the cache.
  LaunchStatistics walk_rows(const Config::Scheduler& scheduler) {
    return sum(scheduler, "in[i * 8 + j % 8]");
  }
  // Coalesced, and never the same line twice: only many warps hide the latency.
  LaunchStatistics stream(const Config::Scheduler& scheduler) {
    return sum(scheduler, "in[j * get_global_size(0) + i]");
  }

 private:
  LaunchStatistics sum(const Config::Scheduler& scheduler, const std::string& element) {
    constexpr uint32_t rounds = 64;
    const uint32_t items = 2 * capacity();
    reopen({"memory.bytes_per_cycle=4"});
    driver_->set_scheduling(scheduler);
    const Buffer out = zeros(items);
    const LaunchStatistics statistics =
        run("kernel void k(global const uint* in, uint rounds, global uint* out) {"
            "  uint i = get_global_id(0), sum = 0;"
            "  _Pragma(\"nounroll\") for (uint j = 0; j < rounds; ++j) sum += " +
                element +
                ";"
                "  out[i] = sum;"
                "}",
            {.grid = {items},
             .group = {32},
             .arguments = {upload(Words(size_t{rounds} * items, 1)), value(rounds), out}});
    EXPECT_EQ(download(out), Words(items, rounds)) << scheduler.policy;
    return statistics;
  }
};
RUN_ON(Throttles, "contended");

TEST_P(Throttles, EachCutsTheMissesOfAThrashingKernel) {
  const LaunchStatistics baseline = walk_rows({.policy = "lrr"});
  for (const std::string policy : {"swl", "ccws", "dyncta", "maws", "adaptive"}) {
    const LaunchStatistics throttled = walk_rows({.policy = policy, .warp_limit = 3});
    EXPECT_LT(2 * throttled[Counter::l1_misses], baseline[Counter::l1_misses]) << policy;
    EXPECT_LT(3 * throttled[Counter::cycles], 2 * baseline[Counter::cycles]) << policy;
  }
}

TEST_P(Throttles, WithoutReuseThoseThatWatchForItActAsGto) {
  const uint64_t cycles = stream({.policy = "gto"})[Counter::cycles];
  EXPECT_GT(stream({.policy = "swl", .warp_limit = 3})[Counter::cycles], 2 * cycles);
  for (const std::string policy : {"ccws", "adaptive"}) {
    EXPECT_LT(100 * stream({.policy = policy})[Counter::cycles], 103 * cycles) << policy;
  }
}

TEST_P(Throttles, EachParameterChangesTheSchedule) {
  for (const Tuning& row : declarations().parameters) {
    const std::string policy(row.policy.empty() ? "swl" : row.policy);
    const auto cycles = [&](int setting) {
      Config::Scheduler scheduler{.policy = policy};
      row.in(scheduler) = setting;
      return walk_rows(scheduler)[Counter::cycles];
    };
    // An interval of a cycle never holds enough misses, and the longest never ends.
    const int low = row.name == "adaptive_interval" ? 512 : 1;
    EXPECT_NE(cycles(row.name == "dyncta_idle" || row.name == "mascar_free_mshrs" ? 0 : low),
              cycles(row.name == "time_slice" ? 0 : (1 << row.bits) - 1))
        << row.name;
  }
}

}  // namespace
}  // namespace heddle
