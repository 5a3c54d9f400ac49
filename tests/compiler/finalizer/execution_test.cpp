// What finalized kernels compute. tests/vectors covers the arithmetic.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "tests/compiler/finalizer/kernels.h"

namespace heddle {
namespace {

using testing::Each;
using testing::ElementsAre;

// Each work-item's $s2 after `body`.
Words results(const std::string& body, const std::string& declarations = "",
              const Trial& trial = {}) {
  return run(kernel_with(body + store_result, declarations), trial);
}

TEST(Execution, ARegisterThatWasNeverWrittenIsZero) {
  EXPECT_THAT(results("cmp_lt_b1_u32 $c0, $s0, 6; cbr_b1 $c0, @done; ld_global_u32 $s2, [$s1 + 24];"
                      "@done: add_u32 $s2, $s2, $s9;",
                      "", {.grid = {7}, .memory = Words(7, 5)}),
              ElementsAre(0, 0, 0, 0, 0, 0, 5));
}

TEST(Execution, LoopVariablesThatTradePlaces) {
  EXPECT_THAT(results(R"(mov_u32 $s2, 1; mov_u32 $s3, 2; mov_u32 $s4, 3; mov_u32 $s6, $s0;
    @loop: mov_u32 $s5, $s2; mov_u32 $s2, $s3; mov_u32 $s3, $s4; mov_u32 $s4, $s5;
    cmp_ne_b1_u32 $c0, $s6, 0; sub_u32 $s6, $s6, 1; cbr_b1 $c0, @loop;
    mad_u32 $s2, $s5, 10, $s2;)"),
              ElementsAre(12, 23, 31, 12, 23, 31, 12, 23));
}

TEST(Execution, ADestinationMayOverlapItsSources) {
  EXPECT_THAT(results(R"(add_u32 $s3, $s0, 100; combine_v2_b64_b32 $d0, ($s0, $s3);
    shl_u64 $d0, $d0, 32; expand_v2_b32_b64 ($s3, $s2), $d0; add_u32 $s2, $s2, $s3;)"),
              ElementsAre(0, 1, 2, 3, 4, 5, 6, 7));
}

TEST(Execution, CallsPassScalarsArraysAndResults) {
  const std::string functions = R"(
    decl function &clamp(arg_u32 %r)(arg_u32 %x);
    function &pick(arg_u32 %r)(arg_u32 %index, arg_u16 %list[]) {
      ld_arg_u32 $s0, [%index];
      { arg_u32 %y; arg_u32 %x; st_arg_u32 $s0, [%x]; call &clamp (%y) (%x); ld_arg_u32 $s0, [%y]; }
      shl_u32 $s0, $s0, 1; ld_arg_u16 $s1, [%list][$s0]; st_arg_u32 $s1, [%r]; ret;
    };
    function &clamp(arg_u32 %r)(arg_u32 %x) {
      ld_arg_u32 $s1, [%x]; st_arg_u32 $s1, [%r];
      cmp_lt_b1_u32 $c0, $s1, 3; cbr_b1 $c0, @small; st_arg_u32 2, [%r]; ret;
      @small: ret;
    };
    function &third(arg_u32 %r)(align(4) arg_s8 %bytes[4]) {
      ld_arg_s8 $s0, [%bytes][2]; st_arg_u32 $s0, [%r]; ret;
    };)";
  EXPECT_THAT(results(R"(
    { arg_u32 %r; arg_u32 %i; arg_u16 %list[3];
      st_arg_u32 $s0, [%i]; st_v3_arg_u16 (10, 20, 30), [%list];
      call &pick (%r) (%i, %list); ld_arg_u32 $s2, [%r]; }
    { arg_u32 %r; align(4) arg_s8 %bytes[4];
      st_arg_u32 0x01020304, [%bytes]; st_arg_s8 -3, [%bytes][2];
      call &third (%r) (%bytes); ld_arg_u32 $s3, [%r]; }
    add_u32 $s2, $s2, $s3;)",
                      functions),
              ElementsAre(7, 17, 27, 27, 27, 27, 27, 27));
}

TEST(Execution, SwitchesAndSwitchCalls) {
  const std::string functions = R"(function &a(arg_u32 %r)() { st_arg_u32 100, [%r]; ret; };
    function &b(arg_u32 %r)() { st_arg_u32 200, [%r]; ret; };)";
  EXPECT_THAT(results(R"(and_b32 $s3, $s0, 1;
    { arg_u32 %r; scall_u32 $s3 (%r) () [&a, &b]; ld_arg_u32 $s2, [%r]; }
    sbr_u32 $s0 [@three, @one, @one, @none, @two, @three, @none, @two];
    @three: add_u32 $s2, $s2, 1; @two: add_u32 $s2, $s2, 1; @one: add_u32 $s2, $s2, 1; @none:)",
                      functions),
              ElementsAre(103, 201, 101, 200, 102, 203, 100, 202));
}

TEST(Execution, FlatAddressesReachEachSegment) {
  const std::string hsail = R"(module &m:1:0:$base:$large:$near;
    group_u32 &shared[8];
    kernel &k(kernarg_u64 %out) {
      private_u32 %mine[2];
      workitemabsid_u32 $s0, 0; shl_u32 $s1, $s0, 2; cvt_u64_u32 $d1, $s1;
      ld_kernarg_u64 $d0, [%out]; add_u64 $d0, $d0, $d1;
      lda_group_u32 $s2, [&shared][$s1]; stof_group_u64_u32 $d2, $s2;
      lda_private_u32 $s3, [%mine][4]; stof_private_u64_u32 $d3, $s3;
      st_group_u32 0, [$s2]; st_private_u32 0, [$s3];
      rem_u32 $s4, $s0, 3;
      cmp_eq_b1_u32 $c0, $s4, 1; cmov_b64 $d4, $c0, $d2, $d0;
      cmp_eq_b1_u32 $c0, $s4, 2; cmov_b64 $d4, $c0, $d3, $d4;
      st_u32 1, [$d4]; ld_u32 $s5, [$d4]; add_u32 $s5, $s5, 1; st_u32 $s5, [$d4];
      atomicnoret_add_rlx_wg_u32 [$d2], 1;
      ld_global_u32 $s5, [$d0];
      ftos_group_u32_u64 $s2, $d2; ld_group_u32 $s6, [$s2]; mad_u32 $s5, $s6, 10, $s5;
      ld_private_u32 $s6, [%mine][4]; mad_u32 $s5, $s6, 100, $s5;
      segmentp_private_b1_u64 $c0, $d4; cmov_b32 $s6, $c0, 1000, 0; add_u32 $s5, $s5, $s6;
      segmentp_global_b1_u64 $c0, $d4; cmov_b32 $s6, $c0, 5000, 0; add_u32 $s5, $s5, $s6;
      st_u32 $s5, [$d0];
    };)";
  EXPECT_THAT(run(hsail), ElementsAre(5012, 30, 1210, 5012, 30, 1210, 5012, 30));
}

TEST(Execution, NullSurvivesConversion) {
  EXPECT_THAT(results(R"(nullptr_group_u32 $s3; stof_group_u32_u32 $s4, $s3;
    nullptr_u32 $s5; ftos_group_u32_u32 $s6, $s5; segmentp_private_b1_u32 $c0, $s5;
    cmp_eq_b1_u32 $c1, $s4, $s5; cmp_eq_b1_u32 $c2, $s6, $s3;
    and_b1 $c0, $c0, $c1; and_b1 $c0, $c0, $c2; cvt_u32_b1 $s2, $c0;)"),
              Each(1));
}

TEST(Execution, AbsoluteDifferencesAndHalvesOfAPair) {
  EXPECT_THAT(results("sad_u32_u32 $s2, $s0, 3, 10;"), ElementsAre(13, 12, 11, 10, 11, 12, 13, 14));
  EXPECT_THAT(results(R"(pack_u32x2_u32 $d0, u32x2(1, 2), 7, $s0;
    expand_v2_b32_b64 ($s2, $s3), $d0; mad_u32 $s2, $s3, 10, $s2;)",
                      "", {.grid = {2}, .memory = Words(2)}),
              ElementsAre(17, 72));
  EXPECT_THAT(results("cmov_b32 $s2, WAVESIZE, 1, 2;"), Each(1));
}

TEST(Execution, TablesAndOtherVariables) {
  const std::string variables = R"(readonly_u8 &odd = 1;
    readonly_u32 &table[] = u32[](2, 3, 5, 7, 11, 13, 17, 19);
    const global_s16 &offset = -1; global_u32 &counter = 100; private_u32 &mine;)";
  EXPECT_THAT(results(R"(spill_u64 %saved;
    ld_readonly_u8 $s5, [&odd]; shl_u32 $s3, $s0, 2; ld_readonly_u32 $s2, [&table][$s3];
    lda_global_u32 $s3, [&offset]; ld_s16 $s4, [$s3]; st_private_u32 $s4, [&mine];
    atomicnoret_add_global_rlx_agent_u32 [&counter], $s5; barrier;
    atomic_ld_global_scacq_agent_b32 $s3, [&counter]; st_spill_u32 $s3, [%saved][4];
    ld_private_u32 $s6, [&mine]; ld_spill_u32 $s7, [%saved][4];
    add_u32 $s2, $s2, $s6; add_u32 $s2, $s2, $s7;)",
                      variables),
              ElementsAre(109, 110, 112, 114, 118, 120, 124, 126));
}

TEST(Execution, KernargPointersWork) {
  EXPECT_THAT(results(R"(kernargbaseptr_u32 $s3; ld_kernarg_u32 $s4, [$s3];
    lda_kernarg_u32 $s3, [%out][2]; ld_kernarg_u32 $s5, [$s3 - 2];
    sub_u32 $s2, $s4, $s1; sub_u32 $s5, $s5, $s1; or_b32 $s2, $s2, $s5;)",
                      "", {.memory = Words(8, 9)}),
              Each(0));
}

TEST(Execution, AccessesBelowTheirNaturalAlignmentAreSplit) {
  const Trial trial{.grid = {1}, .memory = {0x83828180, 0x87868584, 0x8B8A8988, 0, 0, 0, 0}};
  EXPECT_THAT(run(kernel_with(R"(ld_global_align(1)_u64 $d0, [$s1 + 1];
    ld_global_align(1)_s16 $s2, [$s1 + 3];
    st_global_align(2)_u64 $d0, [$s1 + 14]; st_global_align(1)_u32 $s2, [$s1 + 23];)"),
                  trial),
              ElementsAre(0x83828180, 0x87868584, 0x8B8A8988, 0x82810000, 0x86858483, 0x83008887,
                          0x00FFFF84));
}

TEST(Execution, InACompilersOutputNoAlignmentMeansOne) {
  EXPECT_THAT(
      run(kernel_with("ld_kernarg_align(4)_u32 $s1, [%out]; st_global_u32 0x44332211, [$s1 + 1];"),
          {.grid = {1}, .memory = Words(2)}),
      ElementsAre(0x33221100, 0x44));
}

TEST(Execution, AtomicsReturnTheOldValue) {
  const std::string body = R"(
    atomic_cas_global_scar_agent_b32 $s2, [$s1 + 4], 7, 8; st_global_u32 $s2, [$s1];
    atomicnoret_min_global_rlx_wg_s32 [$s1 + 8], -1; atomicnoret_min_global_rlx_wg_u32 [$s1 + 12], -1;
    atomicnoret_wrapinc_global_rlx_wg_u32 [$s1 + 16], 7; atomicnoret_st_global_screl_wg_b32 [$s1 + 20], 3;)";
  EXPECT_THAT(run(kernel_with(body), {.grid = {1}, .memory = Words(6, 7)}),
              ElementsAre(7, 8, ~0U, 7, 0, 3));
}

TEST(Execution, IdsAndSizesInGroupsThatTheGridCuts) {
  const Words grid{5, 3, 4};
  const Words group{3, 2, 3};
  const auto query = [&](const std::string& instruction) {
    return run(kernel_with("workitemflatabsid_u32 $s0;" + instruction + store_result),
               {.grid = grid, .group = group, .memory = Words(60)});
  };
  Words flat;
  Words current_flat;
  Words current_height;
  for (uint32_t item = 0; item < 60; ++item) {
    const uint32_t x = item % 5;
    const uint32_t y = item / 5 % 3;
    const uint32_t z = item / 15;
    current_height.push_back(y < 2 ? 2 : 1);
    flat.push_back(x % 3 + 3 * (y % 2 + 2 * (z % 3)));
    current_flat.push_back(x % 3 + (x < 3 ? 3 : 2) * (y % 2 + current_height.back() * (z % 3)));
  }
  EXPECT_EQ(query("workitemflatid_u32 $s2;"), flat);
  EXPECT_EQ(query("currentworkitemflatid_u32 $s2;"), current_flat);
  EXPECT_EQ(query("currentworkgroupsize_u32 $s2, 1;"), current_height);
  EXPECT_THAT(query("gridgroups_u32 $s2, 0;"), Each(2));
  EXPECT_THAT(query("requiredworkgroupsize 3, 2, 3; gridgroups_u32 $s2, 2;"), Each(2));
  EXPECT_THAT(query("dim_u32 $s2;"), Each(3));
}

TEST(Execution, CrossLaneInstructionsSeeOnlyActiveLanes) {
  for (const uint32_t lanes : {4U, 64U}) {
    const auto in_odd_lanes = [&](const std::string& code) {
      return results("and_b32 $s3, $s0, 1; cmp_eq_b1_u32 $c0, $s3, 0; cbr_b1 $c0, @even;" + code +
                         "@even:",
                     "",
                     {.grid = {lanes}, .memory = Words(lanes), .lanes = static_cast<int>(lanes)})
          .back();
    };
    EXPECT_EQ(in_odd_lanes("activelaneid_u32 $s2;"), lanes / 2 - 1);
    EXPECT_EQ(in_odd_lanes("cmp_gt_b1_u32 $c1, $s0, 1; activelanecount_u32_b1 $s2, $c1;"),
              lanes / 2 - 1);
    EXPECT_EQ(
        in_odd_lanes("activelanemask_v4_b64_b1 ($d0, $d1, $d2, $d3), 1; or_b64 $d0, $d0, $d1;"
                     "sub_u32 $s3, WAVESIZE, 4; shr_u64 $d0, $d0, $s3; cvt_u32_u64 $s2, $d0;"),
        0b1010);
    EXPECT_EQ(in_odd_lanes("activelanepermute_b32 $s2, $s0, 1, 77, 0;"), 1);
    EXPECT_EQ(in_odd_lanes("activelanepermute_b32 $s2, $s0, 1, 77, 1;"), 77);
  }
}

TEST(Execution, LanesMeetAgainDespiteAnEarlyReturn) {
  // Lane 7 returns from inside a loop that the others leave one by one.
  EXPECT_THAT(results(R"(mov_u32 $s3, 0;
    @loop: cmp_eq_b1_u32 $c0, $s3, 7; cbr_b1 $c0, @quit;
    add_u32 $s3, $s3, 1; cmp_le_b1_u32 $c0, $s3, $s0; cbr_b1 $c0, @loop; br @after;
    @quit: st_global_u32 99, [$s1 + 28]; ret;
    @after: activelanecount_u32_b1 $s2, 1;)"),
              ElementsAre(7, 7, 7, 7, 7, 7, 7, 99));
  // The return that no lane takes has more code than the rest of the kernel.
  EXPECT_THAT(results(R"(and_b32 $s3, $s0, 1; cmp_eq_b1_u32 $c0, $s3, 0; cbr_b1 $c0, @join;
    ld_global_u32 $s3, [$s1]; cmp_eq_b1_u32 $c0, $s3, 0; cbr_b1 $c0, @join;
    div_u32 $s3, $s3, $s0; st_v4_global_u32 ($s3, $s3, 1, 2), [$s1]; st_global_u32 3, [$s1]; ret;
    @join: activelanecount_u32_b1 $s2, 1;)"),
              Each(8));
}

TEST(Execution, TheClockRunsForward) {
  EXPECT_THAT(results("clock_u64 $d0; clock_u64 $d1; cmp_lt_u32_u64 $s2, $d0, $d1;"), Each(~0U));
}

TEST(Execution, BitAndByteAlignment) {
  EXPECT_THAT(results("bytealign_b32 $s2, 0x33221100, 0x77665544, $s0;", "",
                      {.grid = {5}, .memory = Words(5)}),
              ElementsAre(0x33221100, 0x44332211, 0x55443322, 0x66554433, 0x33221100));
  EXPECT_EQ(results("bitalign_b32 $s2, 0x10, 3, $s0;")[4], 0x30000001);
}

TEST(Execution, DivisionByConstantsIsExact) {
  std::mt19937 random(1);
  Words divisors{1,   2,   3,  5, 6, 7, 10, 641, 1U << 31, (1U << 31) - 1, (1U << 31) + 1,
                 ~0U, ~1U, ~6U};
  while (divisors.size() < 60)
    divisors.push_back(static_cast<uint32_t>(random() >> random() % 31) | 2);
  for (const uint32_t divisor : divisors) {
    const uint32_t top = ~0U / divisor * divisor;
    Words dividends{0,       1,        ~0U, (1U << 31) - 1, 1U << 31, divisor - 1,
                    divisor, -divisor, top, top - 1};
    while (dividends.size() < 32) dividends.push_back(static_cast<uint32_t>(random()));
    Words memory;
    Words expected;
    for (const uint32_t x : dividends) {
      const int64_t signed_x = static_cast<int32_t>(x);
      const int64_t signed_divisor = static_cast<int32_t>(divisor);
      memory.insert(memory.end(), 4, x);
      expected.insert(expected.end(),
                      {x / divisor, x % divisor, static_cast<uint32_t>(signed_x / signed_divisor),
                       static_cast<uint32_t>(signed_x % signed_divisor)});
    }
    const std::string body = fmt::format(R"(mad_u32 $s1, $s0, 16, $s1; ld_global_u32 $s0, [$s1];
      div_u32 $s2, $s0, {0}; rem_u32 $s3, $s0, {0}; div_s32 $s4, $s0, {0}; rem_s32 $s5, $s0, {0};
      st_v4_global_u32 ($s2, $s3, $s4, $s5), [$s1];)",
                                         divisor);
    ASSERT_EQ(run(kernel_with(body), {.grid = {32}, .memory = memory}), expected) << divisor;
  }
}

}  // namespace
}  // namespace heddle
