#include <gmock/gmock.h>

#include <cmath>
#include <fstream>
#include <map>
#include <random>
#include <sstream>

#include "isa/emulator/emulated_core.h"
#include "tests/isa/emulator/machine_code.h"

namespace heddle {
namespace {

using enum Opcode;

uint32_t bits(float value) { return std::bit_cast<uint32_t>(value); }

TEST(Arithmetic, EveryRowOfTheTableHasSemantics) {
  for (const InstructionRow& row : instruction_table) {
    if (row.unit == Unit::sp || row.unit == Unit::sfu) {
      EXPECT_NO_THROW(compute(row.opcode, false, 1, 2, 3)) << row.mnemonic;
    } else if (row.is_atomic()) {
      EXPECT_NO_THROW(atomic_result(row.opcode, 1, 2, 3)) << row.mnemonic;
    }
  }
}

TEST(Arithmetic, CornersThatTheTableDefines) {
  struct Case {
    Opcode opcode;
    uint32_t a, b, result;
    bool ftz = false;
  };
  const std::vector<Case> cases{
      {div_u32, 7, 0, ~0U},
      {div_s32, 0x80000000, ~0U, 0x80000000},
      {div_s32, -7U, 0, ~0U},
      {rem_s32, 0x80000000, ~0U, 0},
      {rem_s32, -7U, 0, -7U},
      {rem_s32, -7U, 2, -1U},
      {shr_s32, 0x80000000, 63, ~0U},
      {firstbit_u32, 0, 0, ~0U},
      {bitrev_b32, 6, 0, 0x60000000},
      {popcount_b32, 0xF1, 0, 5},
      {add_f32, 0x41000001, 0xBF800004, 0x40E00001},
      {add_f32, 0xFFC12345, 0, canonical_nan},
      {min_f32, 0, 0x80000000, 0x80000000},
      {max_f32, 0x80000000, 0, 0},
      {max_f32, 0x7FA00000, bits(-1), bits(-1)},
      {mul_f32, 0x80800000, bits(0.5), 0x80400000},
      {mul_f32, 0x80800000, bits(0.5), 0x80000000, true},
      {cmp_eq_f32, 1, 0, 1, true},
      {mov_b32, 1, 0, 1, true},
      {cvt_upi_sat_s32_f32, 1, 0, 1},
      {cvt_upi_sat_s32_f32, 1, 0, 0, true},
      {cvt_neari_sat_s32_f32, bits(2.5), 0, 2},
      {cvt_zeroi_sat_s32_f32, bits(3e9), 0, 0x7FFFFFFF},
      {cvt_downi_sat_u32_f32, bits(-1), 0, 0},
      {cvt_zeroi_sat_u32_f32, canonical_nan, 0, 0},
      {nsinturn_f32, bits(0.25), 0, bits(1)},
      {nrsqrt_f32, bits(4), 0, bits(0.5)},
  };
  for (const Case& one : cases) {
    EXPECT_EQ(compute(one.opcode, one.ftz, one.a, one.b), one.result)
        << row_of(one.opcode).mnemonic << " " << one.a << " " << one.b;
  }
  EXPECT_EQ(extend_load(ld_s8, 0x80), 0xFFFFFF80);
  EXPECT_EQ(extend_load(ld_u16, 0x8000), 0x8000);
  EXPECT_EQ(atomic_result(atomic_wrapinc_u32, 5, 5, 0), 0);
  EXPECT_EQ(atomic_result(atomic_wrapdec_u32, 0, 5, 0), 5);
  EXPECT_EQ(atomic_result(atomic_min_s32, 1, ~0U, 0), ~0U);
  EXPECT_EQ(atomic_result(atomic_max_s32, 1, ~0U, 0), 1);
  EXPECT_EQ(atomic_result(atomic_cas_b32, 1, 2, 3), 1);
}

TEST(Arithmetic, CrossLaneInstructionsSeeOnlyActiveLanes) {
  const LaneValues a{10, 0, 12, 13};
  const LaneValues b{7, 2, 0, 4};
  const Operands operands{.sources = {a.data(), b.data()}, .lanes = 4, .mask = 0b1011};
  LaneValues results{};
  compute(activelanepermute_b32, false, operands, results);
  EXPECT_THAT((std::array{results[0], results[1], results[3]}), testing::ElementsAre(13, 0, 10));
  compute(activelanemask_b32, false, operands, results);
  EXPECT_EQ(results[1], 0b1001);
}

// The core's instruction that an HSAIL mnemonic such as cmp_lt_ftz_b1_f32 stands for, if any.
const InstructionRow* row_for(std::string mnemonic) {
  for (const std::string_view part : {"_ftz", "_b1_"}) {
    const size_t at = mnemonic.find(part);
    if (at != std::string::npos) mnemonic.erase(at, part.ends_with('_') ? 3 : 4);
  }
  const auto* row = std::ranges::find(instruction_table, mnemonic, &InstructionRow::mnemonic);
  return row == instruction_table.end() || row->feature == Feature::native ? nullptr : row;
}

TEST(Arithmetic, AgreesWithTheHsaConformanceVectors) {
  std::ifstream file(HEDDLE_SOURCE_DIR "/../shared/vectors/hsail-arithmetic.tsv");
  if (!file) GTEST_SKIP() << "the vectors are not installed";
  int checked = 0;
  for (std::string line; std::getline(file, line);) {
    std::istringstream fields(line);
    std::string mnemonic;
    std::string classes;
    fields >> mnemonic >> classes;
    const InstructionRow* row = row_for(mnemonic);
    if (row == nullptr || classes.find('d') != std::string::npos) continue;
    std::vector<uint32_t> words;
    for (uint32_t word = 0; fields >> std::hex >> word;) words.push_back(word);
    ASSERT_EQ(words.size(), row->sources() + 1) << line;
    uint32_t expected = words.back();
    const bool gives_float = mnemonic.ends_with("f32") && !mnemonic.starts_with("c");
    if (gives_float && std::isnan(std::bit_cast<float>(expected))) expected = canonical_nan;
    words.resize(3);
    const bool ftz = mnemonic.find("_ftz") != std::string::npos;
    ASSERT_EQ(compute(row->opcode, ftz, words[0], words[1], words[2]), expected) << line;
    ++checked;
  }
  EXPECT_GT(checked, 5000);
}

TEST(SimtStack, RunsTheFallThroughPathFirstAndReconverges) {
  SimtStack simt(0b1111);
  simt.branch(0b0011, 5, 7);
  EXPECT_EQ(simt.pc(), 1);
  EXPECT_EQ(simt.mask(), 0b1100);
  simt.go_to(7);
  EXPECT_EQ(simt.pc(), 5);
  EXPECT_EQ(simt.mask(), 0b0011);
  simt.go_to(7);
  EXPECT_EQ(simt.pc(), 7);
  EXPECT_EQ(simt.mask(), 0b1111);
  EXPECT_EQ(simt.depth(), 0);
}

TEST(SimtStack, ALoopTakesOneFrameHoweverItsLanesLeave) {
  SimtStack simt(~0ULL);
  for (LaneMask staying = ~0ULL << 1; staying != 0; staying <<= 1) {
    simt.branch(staying, 0, 1);
    EXPECT_EQ(simt.mask(), staying);
    EXPECT_EQ(simt.depth(), 1);
  }
  simt.branch(0, 0, 1);
  EXPECT_EQ(simt.mask(), ~0ULL);
}

TEST(SimtStack, EarlyLanesWaitAtABarrierForTheOtherPath) {
  SimtStack simt(0b111);
  simt.branch(0b110, 4, no_reconvergence);
  simt.go_to(9);
  ASSERT_TRUE(simt.park_lanes());
  EXPECT_EQ(simt.state(), SimtStack::State::running);
  simt.branch(0b100, 9, no_reconvergence);
  SimtStack elsewhere = simt;
  EXPECT_FALSE(elsewhere.park_lanes());
  simt.end_lanes();
  ASSERT_TRUE(simt.park_lanes());
  EXPECT_EQ(simt.state(), SimtStack::State::at_barrier);
  simt.leave_barrier();
  EXPECT_EQ(simt.pc(), 10);
  EXPECT_EQ(simt.mask(), 0b101);
}

class Packet : public testing::Test {
 protected:
  Packet() {
    const std::vector<uint8_t> image =
        machine::object_of({machine::op(Opcode::ret)}, target).kernels[0].image();
    memory.write(256, image);
  }
  Fault outcome(const DispatchPacket& packet) {
    EmulatedCore core(target, memory, packet, 0, nullptr);
    core.run(1000);
    return core.fault().cause;
  }

  Target target{.lanes = 4, .warps = 8, .register_rows = 64, .group_memory_bytes = 64};
  DeviceMemory memory{1};
};

TEST_F(Packet, CapacityPassesAndOneMoreIsRefused) {
  EXPECT_EQ(outcome({.workgroup_size = {32, 1, 1}, .group_segment_size = 64, .kernel_object = 256}),
            Fault::none);
  EXPECT_EQ(outcome({.workgroup_size = {11, 3, 1}, .kernel_object = 256}), Fault::group_too_large);
  EXPECT_EQ(outcome({.group_segment_size = 65, .kernel_object = 256}), Fault::group_too_large);
  EXPECT_EQ(outcome({.grid_size = {1, 0, 1}, .kernel_object = 256}), Fault::bad_packet);
  EXPECT_EQ(outcome({.header = 1, .kernel_object = 256}), Fault::bad_packet);
  EXPECT_EQ(outcome({.kernel_object = 4096}), Fault::bad_packet);
}

TEST_F(Packet, CutGroupsCoverEachWorkItemOnce) {
  const RunningKernel kernel(
      target, memory, {.workgroup_size = {3, 5, 2}, .grid_size = {7, 6, 3}, .kernel_object = 256},
      0);
  std::map<Dim3, int> runs;
  Dim3 group{};
  for (bool more = true; more; more = kernel.next_group(group)) {
    for (uint32_t index = 0; index < kernel.warps_in(group); ++index) {
      const Warp warp(kernel, group, index);
      for_each_lane(warp.simt().mask(), [&](size_t lane) { ++runs[warp.work_item(lane)]; });
    }
  }
  EXPECT_EQ(runs.size(), 7 * 6 * 3);
  EXPECT_EQ(runs.rbegin()->first, (Dim3{6, 5, 2}));
  EXPECT_THAT(runs, testing::Each(testing::Pair(testing::_, 1)));
}

TEST(DeviceMemory, ClearsExactlyTheRange) {
  DeviceMemory memory(1);
  std::mt19937 random(1);
  for (int round = 0; round < 50; ++round) {
    std::vector<uint8_t> expected(20000, 7);
    memory.write(0, expected);
    const auto start = static_cast<uint32_t>(random() % 9000);
    const auto size = static_cast<uint32_t>(random() % 11000);
    memory.clear(start, size);
    std::fill_n(expected.begin() + start, size, 0);
    ASSERT_TRUE(std::equal(expected.begin(), expected.end(), memory.at(0)));
  }
}

}  // namespace
}  // namespace heddle
