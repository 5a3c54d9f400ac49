// Lockstep against traces written by hand. testbench_test.cpp tampers with real ones.
#include "tb/check/lockstep/lockstep.h"

#include "tests/isa/emulator/machine_code.h"
#include "tests/support/expect_error.h"

namespace heddle {
namespace {

using namespace machine;
using enum Opcode;

constexpr uint32_t data_address = 0x2000;

// A core of two lanes, running groups of `group` out of `grid` work-items.
class Trace : public testing::Test {
 protected:
  using Pair = std::array<uint32_t, 2>;

  void begin(const std::vector<Instruction>& code, uint16_t group = 2, uint32_t grid = 0) {
    object_ = object_of(code, target_, 8);
    memory.write(0x1000, object_.kernels[0].image());
    counters = {};
    hints_ = LaunchHints{.object = &object_,
                         .kernel = object_.kernels.data(),
                         .packet = {.workgroup_size = {group, 1, 1},
                                    .grid_size = {grid == 0 ? group : grid, 1, 1},
                                    .group_segment_size = 8,
                                    .kernel_object = 0x1000},
                         .buffers = {{"data", data_address, 16}}};
    lockstep.reset();
    global.emplace(memory, Config{}).begin_kernel(0, 0, &hints_);
    lockstep.emplace(target_, memory, hints_, *global);
    for (uint32_t warp = 0; warp < group / 2U; ++warp) start(warp, 0, warp, 2 * warp);
  }
  void start(uint32_t warp, uint32_t group, uint32_t index, uint32_t first_id) {
    write(warp, 0, {first_id, first_id + 1});
    lockstep->follow(StartRecord{record(warp), {group, 0, 0}, index});
    if (index == 0) ++counter(Counter::groups);
  }
  void issue(uint32_t warp, uint32_t pc, LaneMask mask = 3) {
    lockstep->follow(IssueRecord{record(warp, mask), pc});
    ++counter(Counter::cycles);
    ++counter(Counter::issued);
    counter(Counter::lane_instructions) += static_cast<uint64_t>(std::popcount(mask));
  }
  void sp(uint32_t warp, uint32_t reg, Pair data, LaneMask mask = 3) {
    lockstep->follow(WriteRecord{record(warp, mask), true, reg, data.data()});
  }
  void write(uint32_t warp, uint32_t reg, Pair data, LaneMask mask = 3) {
    lockstep->follow(WriteRecord{record(warp, mask), false, reg, data.data()});
  }
  void access(uint32_t warp, uint32_t pc, AccessKind kind, LaneMask mask = 3) {
    lockstep->follow(AccessRecord{record(warp, mask), pc, kind, data_address});
    ++counter(counter_of(kind));
  }
  void bus_write(uint8_t low_byte) {
    global->bus_write(cycle, data_address,
                      {{data_address, low_byte},
                       {data_address + 1, 0},
                       {data_address + 2, 0},
                       {data_address + 3, 0}});
  }
  void finish(const FaultRecord& fault = {}) { lockstep->finish(cycle, fault, counters); }
  uint64_t& counter(Counter which) { return counters[static_cast<size_t>(which)]; }

  // Both lanes store their id to data[0] and then load it.
  void store_and_load() {
    begin({constant(1, data_address), store(1, 0), load(2, 1), op(ret)});
    for (uint32_t pc = 0; pc < 4; ++pc) issue(0, pc);
    sp(0, 1, {data_address, data_address});
  }

  static void expect_wrong(const std::vector<std::string>& parts,
                           const std::function<void()>& action) {
    expect_error(Status::hardware_wrong, parts, action);
  }

  DeviceMemory memory{1};
  std::optional<GlobalMemory> global;
  std::optional<Lockstep> lockstep;
  CounterValues counters{};
  uint64_t cycle = 77;

 private:
  [[nodiscard]] Record record(uint32_t warp, LaneMask mask = 3) const {
    return {cycle, 0, warp, mask};
  }

  Target target_{.lanes = 2, .warps = 2};
  CodeObject object_;
  LaunchHints hints_;
};

TEST_F(Trace, AMismatchNamesEverything) {
  begin({with_immediate(add_u32, 1, 0, 5), op(ret)}, 4);
  issue(1, 0);
  expect_wrong({"cycle 77, core 0, warp 1, lane 1", "k.cl:100", "0x00000009, expected 0x00000008"},
               [&] { sp(1, 1, {7, 9}); });
}

TEST_F(Trace, LoadsSeeEarlierStoresBeforeTheyReachMemory) {
  *memory.at(data_address) = 9;
  store_and_load();
  access(0, 1, AccessKind::store);
  expect_wrong({"before the lane's access"}, [&] { write(0, 2, {0, 0}); });
  access(0, 2, AccessKind::miss);
  expect_wrong({"0x00000009, expected 0x00000000"}, [&] { write(0, 2, {9, 9}); });
  write(0, 2, {0, 55}, 1);
  expect_wrong({"lane 1", "r2 was never written"}, [&] { finish(); });
  write(0, 2, {55, 0}, 2);
  expect_wrong({"before memory had answered"}, [&] { global->end_kernel(0, cycle); });
  expect_wrong({"has 0x01 for address 0x2000, expected 0x00"}, [&] { bus_write(1); });
  expect_wrong({"lacks the byte"},
               [&] { global->bus_write(cycle, data_address, {{data_address, 0}}); });
  bus_write(0);
  expect_wrong({"belongs to no store"}, [&] { bus_write(0); });
  finish();
  ++counter(Counter::cycles);
  expect_wrong({"issue slots sum to 4"}, [&] { finish(); });
  ++counter(Counter::lane_instructions);
  expect_wrong({"counter lane_instructions reads 9"}, [&] { finish(); });
}

TEST_F(Trace, AccessesKeepProgramOrderAndTheirLine) {
  store_and_load();
  expect_wrong({"expected PC 1"}, [&] { access(0, 2, AccessKind::hit); });
  expect_wrong({"does not fit"}, [&] { access(0, 1, AccessKind::hit); });
  expect_wrong({"line at 0x2020"}, [&] {
    lockstep->follow(AccessRecord{{.mask = 3}, 1, AccessKind::store, data_address + 32});
  });
  expect_wrong({"without this access"}, [&] { finish(); });
}

TEST_F(Trace, EachGroupStartsOnceWithItsPreloads) {
  const auto run_first_group = [&] {
    begin({op(ret)}, 2, 6);
    issue(0, 0);
  };
  run_first_group();
  start(0, 2, 0, 4);
  issue(0, 0);
  expect_wrong({"not every warp of group (1, 0, 0)"}, [&] { finish(); });
  expect_wrong({"second time"}, [&] { start(0, 2, 0, 4); });
  run_first_group();
  expect_wrong({"second time"}, [&] { start(0, 0, 0, 0); });
  run_first_group();
  expect_wrong({"the grid has (3, 1, 1)"}, [&] { start(0, 3, 0, 6); });
  run_first_group();
  expect_wrong({"preloaded with 0x00000007, expected 0x00000002"}, [&] { start(0, 1, 0, 7); });
  run_first_group();
  expect_wrong({"r0 was not preloaded"},
               [&] { lockstep->follow(StartRecord{{.mask = 3}, {1, 0, 0}, 0}); });
  run_first_group();
  expect_wrong({"mask 0x1, expected 0x3"},
               [&] { lockstep->follow(StartRecord{{.mask = 1}, {1, 0, 0}, 0}); });
}

TEST_F(Trace, IssuesFollowTheSimtStack) {
  begin({branch(cbr, 0, 2, 2), constant(1, 1), op(ret)});
  issue(0, 0);
  expect_wrong({"PC 2 with mask 0x3, expected PC 1 with mask 0x1"}, [&] { issue(0, 2); });
  issue(0, 1, 1);
  expect_wrong({"expected r1 with mask 0x1"}, [&] { sp(0, 1, {1, 1}); });
  sp(0, 1, {1, 0}, 1);
  expect_wrong({"no instruction owes"}, [&] { sp(0, 1, {1, 0}, 1); });
  expect_wrong({"ended before this warp"}, [&] { finish(); });
}

TEST_F(Trace, ABarrierOrdersWarpsAndTheirAccesses) {
  begin({constant(1, 0), store(1, 0, Segment::group), op(barrier), load(2, 1, Segment::group),
         op(ret)},
        4);
  for (uint32_t pc = 0; pc < 3; ++pc) issue(0, pc);
  expect_wrong({"left a barrier"}, [&] { issue(0, 3); });
  for (uint32_t pc = 0; pc < 3; ++pc) issue(1, pc);
  issue(0, 3);
  access(0, 1, AccessKind::group);
  expect_wrong({"overtook"}, [&] { access(0, 3, AccessKind::group); });
  access(1, 1, AccessKind::group);
  access(0, 3, AccessKind::group);
  expect_wrong({"expected 0x00000002"}, [&] { write(0, 2, {0, 0}); });
}

TEST_F(Trace, UninitialisedValuesComeFromTheHardware) {
  begin({constant(1, 0), load(2, 1, Segment::group), op(add_u32, 3, 2, 2), op(add_u32, 4, 7, 0),
         op(ret)});
  issue(0, 0);
  sp(0, 1, {0, 0});
  issue(0, 1);
  access(0, 1, AccessKind::group);
  issue(0, 2);  // The scoreboard lets it issue just before the write.
  write(0, 2, {21, 4});
  expect_wrong({"expected 0x0000002a"}, [&] { sp(0, 3, {0, 8}); });
  sp(0, 3, {42, 8});
  issue(0, 3);
  sp(0, 4, {123, 456});
  issue(0, 4);
  finish();
}

TEST_F(Trace, ClocksAndNativeFunctionsAreHeldToTheirBounds) {
  begin({op(clock_u32, 1), constant(2, 0x40400000), op(nrcp_f32, 3, 2), op(ret)});
  for (uint32_t pc = 0; pc < 4; ++pc) issue(0, pc);
  expect_wrong({"the clock read 500"}, [&] { sp(0, 1, {77, 500}); });
  sp(0, 1, {78, 78});
  sp(0, 2, {0x40400000, 0x40400000});
  expect_wrong({"too far from 0x3eaaaaab"}, [&] { write(0, 3, {0x3EAAAAAB, 0x3EAAAB00}); });
  write(0, 3, {0x3EAAAAAB, 0x3EAAAAAA});
  finish();
}

TEST_F(Trace, AFaultMustBeDeservedAndADeservedOneRaised) {
  begin({load(1, 0, Segment::group), op(ret)});
  issue(0, 0);
  finish({Fault::misaligned, 0, 1, 0, 1});
  expect_wrong({"does not cause"}, [&] { finish({Fault::misaligned, 0, 0, 0, 0}); });
  expect_wrong({"does not cause"}, [&] { finish({Fault::illegal_instruction, 0, 0, 0, 0}); });
  expect_wrong({"did not raise fault 3"}, [&] { finish(); });
  expect_wrong({"lane 1", "did not raise fault 3"}, [&] { access(0, 0, AccessKind::group); });
}

TEST_F(Trace, ALoopIsEndlessOnlyOnceNothingCanEndIt) {
  begin({jump(0)}, 2, 4);
  for (int turn = 0; turn < 300; ++turn) issue(0, 0);
  EXPECT_FALSE(lockstep->endless(100, 1000));
  EXPECT_FALSE(lockstep->endless(200, 1000)) << "the second group may yet start";
  start(1, 1, 0, 2);
  for (int turn = 0; turn < 300; ++turn) issue(0, 0);
  EXPECT_FALSE(lockstep->endless(5000, 1000));
  EXPECT_FALSE(lockstep->endless(9000, 1000)) << "it has not been seen to loop";
  issue(1, 0);
  for (int turn = 0; turn < 300; ++turn) issue(1, 0);
  EXPECT_FALSE(lockstep->endless(9001, 1000));
  EXPECT_TRUE(lockstep->endless(9002, 1000));
}

}  // namespace
}  // namespace heddle
