// What the emulator and the Verilog must do alike.
#include "tests/host/driver/fixture.h"

namespace heddle {
namespace {

using namespace machine;
using enum Opcode;

class OnDevice : public DriverFixture, public testing::WithParamInterface<DeviceKind> {
 protected:
  OnDevice() { open({.max_cycles = 200'000}); }
  void open(DriverOptions options) { adopt(open_driver(GetParam(), config, std::move(options))); }

  void expect_failure(const std::vector<std::string>& parts, const std::function<void()>& action) {
    expect_error(Status::kernel_failed, parts, action);
    expect_clean_launch();
  }

  const Code counting_forever{with_immediate(add_u32, 0, 0, 1), jump(0)};
};

INSTANTIATE_TEST_SUITE_P(Kinds, OnDevice, testing::Values(DeviceKind::emulator, DeviceKind::rtl),
                         [](const auto& kind) {
                           return kind.param == DeviceKind::rtl ? "rtl" : "emulator";
                         });

TEST_P(OnDevice, ReportsTheConfigurationsTarget) { EXPECT_EQ(driver->target(), config.target()); }

TEST_P(OnDevice, CountsWhatCanBeWorkedOutOnPaper) {
  // Groups of 6 and 3 make warps of 4, 2 and 3 lanes. Only work-item 0 skips the store.
  const LaunchStatistics statistics =
      run(addressed({branch(cbrz, 0, 5, 5), store(2, 1), op(ret)}), 9, 6);
  EXPECT_EQ(statistics[Counter::issued], 3 * 6);
  EXPECT_EQ(statistics[Counter::lane_instructions], 9 * 6 - 1);
  EXPECT_EQ(statistics[Counter::groups], 2);
  EXPECT_EQ(statistics[Counter::divergent_branches], 1);
  EXPECT_EQ(statistics[Counter::cycles] != 0, GetParam() == DeviceKind::rtl);
  EXPECT_EQ(result()[8], data.address);
  EXPECT_EQ(result()[9], 0);
}

TEST_P(OnDevice, GroupsShareMemoryAcrossABarrierAndKeepPrivateMemoryApart) {
  run(addressed({with_immediate(and_b32, 3, 0, 7), with_immediate(shl_u32, 3, 3, 2), constant(4, 4),
                 store(3, 0, Segment::group), store(4, 0, Segment::private_), op(barrier),
                 with_immediate(xor_b32, 3, 3, 28), load(5, 3, Segment::group),
                 load(6, 4, Segment::private_), with_immediate(mul_u32, 6, 6, 100),
                 op(add_u32, 5, 5, 6), store(2, 5), op(ret)}),
      words, 8, 32, 8);
  for (uint32_t id = 0; id < words; ++id) ASSERT_EQ(result()[id], 100 * id + (id ^ 7));
}

TEST_P(OnDevice, TheLowestLanesStoreStays) {
  run({argument(1), with_immediate(add_u32, 2, 0, 10), store(1, 2), op(ret)}, 4);
  EXPECT_EQ(result()[0], 10);
}

TEST_P(OnDevice, FaultsNameTheirSourceLine) {
  expect_failure({"k.cl:103", "misaligned", "ld_global_u32"}, [&] {
    run(addressed({memory(ld_u32, Segment::global, 3, 2, 0, 2), op(ret)}), 16);
  });
  expect_failure({"k.cl:101", "address 8 is outside the 8 bytes of group", "lane 2"}, [&] {
    run({with_immediate(shl_u32, 1, 0, 2), store(1, 0, Segment::group), op(ret)}, 3, 0, 8);
  });
  expect_failure({"k.cl:101", "4 bytes of private memory"}, [&] {
    run({constant(1, 4), load(2, 1, Segment::private_), op(ret)}, 1, 0, 0, 4);
  });
  expect_failure({"k.cl:100", "kernel arguments"}, [&] { run({argument(1, 4), op(ret)}, 1); });
  expect_failure({"k.cl:101", "illegal instruction"},
                 [&] { run({constant(1, 0), {}, op(ret)}, 16); });
  expect_failure({"past the end of the code"}, [&] { run({constant(1, 0)}, 1); });
  expect_failure({"k.cl:103", "different barriers"}, [&] {
    run({branch(cbr, 0, 3, no_reconvergence), op(barrier), op(ret), op(barrier), op(ret)}, 2);
  });
}

TEST_P(OnDevice, AnAccessOutsideEveryBufferNamesTheNearest) {
  driver->allocate("other", 4);
  expect_failure({"k.cl:103", "work-item 64", "write", "offset 256", "'data'", "256 bytes"},
                 [&] { run(addressed({store(2, 0), op(ret)}), words + 1); });
  expect_failure({"work-item 0", "read", "offset -4", "'data'"}, [&] {
    run(addressed({memory(ld_u32, Segment::global, 3, 2, 0, -4U), op(ret)}), 1);
  });
  expect_failure({"null"}, [&] { run({load(1, 0), op(ret)}, 1); });
  expect_failure({"k.cl:100", "r5", "uninitialised"},
                 [&] { run({branch(cbr, 5, 1, 1), op(ret)}, 1); });
}

TEST_P(OnDevice, WithoutChecksOnlyTheBusObjects) {
  open({.check = false});
  EXPECT_NO_THROW(run(addressed({store(2, 0), op(ret)}), words + 1));
  expect_failure({"bus error", "0xf0000000"},
                 [&] { run({constant(1, 0xF0000000), load(2, 1), op(ret)}, 1); });
  expect_failure({"bus error"}, [&] { run({constant(1, 0xF0000000), store(1, 0), op(ret)}, 1); });
}

TEST_P(OnDevice, ASpinLockWithinAWarpIsExplainedAtOnce) {
  // r3 changes twice in each turn, yet the loop goes nowhere.
  const Code code{argument(1),
                  constant(2, 1),
                  memory(atomic_exch_b32, Segment::global, 3, 1, 2),
                  with_immediate(cmp_eq_b32, 3, 3, 0),
                  branch(cbrz, 3, 2, 5),
                  store(1, 0),
                  op(barrier),
                  op(ret)};
  expect_failure({"endless loop", "warp 0: PC", "mask 0xe", "warp 3: PC",
                  "spinning on the branch at k.cl:104", "its other lanes wait"},
                 [&] { run(code, words); });
  EXPECT_GT(driver->launches().front()[Counter::issued], 0);

  // The cause is named in whichever cycle the driver happens to look.
  for (int latency = 1; latency <= 12; ++latency) {
    config.memory.latency = latency;
    open({.check = false, .max_cycles = 500});
    expect_error(Status::kernel_failed, {"spinning on the branch at k.cl:100"},
                 [&] { run({branch(cbr, 0, 0, 1), op(ret)}, 4); });
  }
}

TEST_P(OnDevice, AnEndlessLoopHoldsTheRestOfItsGroupAtABarrier) {
  const Code code{with_immediate(cmp_lt_u32, 1, 0, 4), branch(cbr, 1, 1, 2), op(barrier), op(ret)};
  expect_failure({"endless loop", "warp 1: PC 2 (k.cl:102), mask 0xf, waits at a barrier"},
                 [&] { run(code, 8); });
}

TEST_P(OnDevice, WaitingForAnotherWarpOrTheClockIsNoEndlessLoop) {
  driver->set_scheduling({.policy = "lrr"});
  // Warp 0 spins until warp 1 has counted to 5000.
  run({argument(1), with_immediate(cmp_lt_u32, 2, 0, 4), branch(cbr, 2, 8, 10),
       with_immediate(add_u32, 0, 0, 1), with_immediate(cmp_lt_u32, 2, 0, 5000),
       branch(cbr, 2, 3, 6), store(1, 0), op(ret), load(3, 1), branch(cbrz, 3, 8, 10), op(ret)},
      8);
  EXPECT_EQ(result()[0], 5000);
  const LaunchStatistics waited =
      run({op(clock_u32, 1), op(clock_u32, 2), op(sub_u32, 2, 2, 1),
           with_immediate(cmp_lt_u32, 2, 2, 30000), branch(cbr, 2, 1, 5), op(ret)},
          1);
  EXPECT_GT(std::max(waited[Counter::cycles], waited[Counter::issued]), 30000);
}

TEST_P(OnDevice, OtherEndlessLoopsMeetTheCycleLimit) {
  const Counter unit = GetParam() == DeviceKind::rtl ? Counter::cycles : Counter::issued;
  open({.max_cycles = 5000});
  expect_failure({"after 5000", "--max-cycles", "warp 0: PC"}, [&] { run(counting_forever, 1); });
  // The core runs on while the driver reads counters, each of which waits for its turn.
  EXPECT_GT(driver->launches().front()[unit], 5000U);
  EXPECT_LT(driver->launches().front()[unit], 5300 + 18 * counter_table.size());

  const Code code = addressed({store(2, 0), op(ret)});
  const uint64_t needed = run(code, words)[unit];
  open({.max_cycles = needed});
  EXPECT_NO_THROW(run(code, words));
}

TEST_P(OnDevice, ByDefaultALaunchIsAHangOnlyOnceNoGroupEnds) {
  const Code counting{constant(1, 0), with_immediate(add_u32, 1, 1, 1),
                      with_immediate(cmp_lt_u32, 2, 1, 50), branch(cbr, 2, 1, 4), op(ret)};
  open({.patience = 5000});
  const LaunchStatistics slow = run(counting, 1000, 4);
  EXPECT_GT(slow[Counter::issued], 5 * 5000);
  expect_failure({"no work-group has ended for 5000"}, [&] { run(counting_forever, 1000, 4); });
  open({.max_cycles = 5000});
  expect_failure({"not ended after 5000"}, [&] { run(counting, 1000, 4); });
}

TEST_P(OnDevice, AHangReportNamesOnlyLinesThatRun) {
  const Code waiting{argument(1), load(2, 1), branch(cbrz, 2, 1, 3), store(1, 2), op(ret)};
  for (int latency = 1; latency <= 20; ++latency) {
    config.memory.latency = latency;
    open({.check = latency % 2 == 0, .max_cycles = 500 + latency});
    try {
      run(waiting, 1);
      ADD_FAILURE() << "the launch ended";
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), testing::ContainsRegex("warp 0: PC [12] \\(k.cl:10[12]\\)"));
    }
  }
}

TEST(OpenDriver, RefusesABoardInsteadOfOpeningSomethingElse) {
  expect_error(Status::bad_input, {"serial:PATH"}, [] { open_driver(DeviceKind::serial, {}); });
}

TEST_P(OnDevice, AnInterruptKeepsTheStatistics) {
  std::atomic<bool> interrupt = false;
  uint64_t reported = 0;
  const auto progress = [&](const LaunchStatistics& so_far) {
    reported = so_far[Counter::issued];
    interrupt = true;
  };
  open({.max_cycles = 0, .progress = progress, .interrupt = &interrupt});
  expect_error(Status::failure, {"interrupted"}, [&] { run(counting_forever, 16); });
  EXPECT_GT(reported, 0);
  EXPECT_GE(driver->launches().back()[Counter::issued], reported);
  EXPECT_GT(driver->launches().back().simulation_seconds, 0);
  interrupt = false;
  expect_clean_launch();
}

}  // namespace
}  // namespace heddle
