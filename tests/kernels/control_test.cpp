// Faults of divergence, barriers and dispatch that other GPUs have shipped.
#include <gmock/gmock.h>

#include "tests/kernels/kernel_test.h"

namespace heddle {
namespace {

using testing::HasSubstr;

using Divergence = KernelTest;
RUN_ON(Divergence, "emulator", "tiny", "small", "fermi", "cramped");

TEST_P(Divergence, LanesReconvergeAfterOthersReturnFromALoop) {
  const uint32_t items = 3 * lanes() + 2;
  EXPECT_EQ(outputs(R"(
      kernel void k(volatile global uint* out) {
        const uint i = get_global_id(0);
        for (uint trip = 0; trip <= i % 7; ++trip) {
          out[i] += trip + 1;
          if (i % 3 == 0 && trip == i % 7 / 2) return;
        }
        out[i] += 1000;
      })",
                    items),
            tabulate(items, [](uint32_t i) {
              const uint32_t trips = (i % 3 == 0 ? i % 7 / 2 : i % 7) + 1;
              return trips * (trips + 1) / 2 + (i % 3 == 0 ? 0 : 1000);
            }));
}

TEST_P(Divergence, EachLaneBranchesAloneInTurn) {
  EXPECT_EQ(outputs(R"(
      kernel void k(volatile global uint* out) {
        const uint me = get_local_id(0);
        for (uint turn = 0; turn < get_local_size(0); ++turn) {
          if (turn != me) continue;
          for (uint trip = 0; trip <= me % 3; ++trip) out[me] += turn + 1;
        }
      })",
                    lanes()),
            tabulate(lanes(), [](uint32_t i) { return (i % 3 + 1) * (i + 1); }));
}

TEST_P(Divergence, ALockThatIsNeverReleasedIsReportedWithItsBranch) {
  Program program = compile(R"(kernel void k(global uint* lock) {
        while (atomic_cmpxchg(lock, 0, 1) != 0) {}
        lock[1] += 1;
      })");
  const std::string report =
      failure(program, {.grid = {2}, .arguments = {zeros(2)}}, Status::kernel_failed);
  EXPECT_THAT(report, testing::ContainsRegex("spinning on the branch at [^ ]*test.cl:2"));
  EXPECT_THAT(report, HasSubstr("never released"));

  const Buffer lock = zeros(2);
  driver_->launch(program, {.grid = {1}, .arguments = {lock}});
  EXPECT_EQ(download(lock), (Words{1, 1}));
}

class Barriers : public KernelTest {
 protected:
  void expect_under_each_policy(const std::string& source, uint32_t group, const Words& expected) {
    for (const std::string& policy : config_.scheduler.policies) {
      driver_->set_scheduling({.policy = policy, .warp_limit = 1, .active_warps = 1});
      EXPECT_EQ(outputs(source, static_cast<uint32_t>(expected.size()), {group}), expected)
          << policy;
    }
  }
};
RUN_ON(Barriers, "emulator", "tiny", "small", "fermi", "cramped");

// Were the first barrier to open early, warps would pair their second with the others' first.
TEST_P(Barriers, TheFirstInstructionWaitsForWarpsNotYetDispatched) {
  expect_under_each_policy(R"(module &m:1:0:$full:$small:$default;
      prog kernel &k(kernarg_u32 %out) {
        group_u16 %cells[1536];
        barrier;
        workitemid_u32 $s0, 0;
        shl_u32 $s1, $s0, 1;
        st_group_align(2)_u16 $s0, [%cells][$s1];
        barrier;
        workgroupsize_u32 $s2, 0;
        sub_u32 $s2, $s2, $s0;
        shl_u32 $s2, $s2, 1;
        ld_group_align(2)_u16 $s2, [%cells][$s2-2];
        ld_kernarg_align(4)_u32 $s3, [%out];
        mad_u32 $s3, $s0, 4, $s3;
        st_global_align(4)_u32 $s2, [$s3];
        ret;
      };)",
                           capacity(),
                           tabulate(capacity(), [&](uint32_t i) { return capacity() - 1 - i; }));
}

TEST_P(Barriers, BackToBackInSeveralResidentGroups) {
  const uint32_t group = lanes() + 2;
  expect_under_each_policy(R"(
      kernel void k(global uint* out) {
        local uint ring[66];
        const uint me = get_local_id(0);
        uint token = get_global_id(0);
        for (uint step = 0; step <= get_group_id(0) % 3; ++step) {
          ring[me] = token;
          barrier(CLK_LOCAL_MEM_FENCE);
          barrier(CLK_LOCAL_MEM_FENCE);
          token = ring[(me + 1) % get_local_size(0)];
          barrier(CLK_LOCAL_MEM_FENCE);
        }
        out[get_global_id(0)] = token;
      })",
                           group, tabulate(10 * group, [&](uint32_t i) {
                             return i / group * group + (i + i / group % 3 + 1) % group;
                           }));
}

// The outer branch reconverges only at the exit, so the halves of a warp arrive separately.
TEST_P(Barriers, HalfAWarpWaitsForTheOtherHalf) {
  const uint32_t group = 2 * lanes();
  expect_under_each_policy(R"(
      kernel void k(global uint* out) {
        local uint cells[128];
        const uint me = get_local_id(0), i = get_global_id(0);
        cells[me] = i;
        if (me % 2) {
          if (out[i] == 12345) return;
          cells[me] = 1000 + i;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = cells[me ^ 1] + cells[get_local_size(0) - 1 - me];
      })",
                           group, tabulate(2 * group, [&](uint32_t i) {
                             return (i ^ 1) + (i ^ (group - 1)) + (i % 2 == 0 ? 2000 : 0);
                           }));
}

TEST_P(Barriers, LanesAndWarpsThatHaveExitedCountAsArrived) {
  const uint32_t group = 3 * lanes();
  expect_under_each_policy(
      R"(
      kernel void k(global uint* out) {
        local uint cells[192];
        const uint me = get_local_id(0), staying = get_local_size(0) / 2;
        if (me >= staying) return;
        cells[me] = me + 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[me] = cells[staying - 1 - me];
      })",
      group, tabulate(group, [&](uint32_t i) { return i < group / 2 ? group / 2 - i : 0; }));
}

TEST_P(Barriers, TheSameConditionOnBothSidesDoesNotDuplicateOne) {
  const std::string source = R"(
      kernel void k(global uint* out) {
        local uint cells[128];
        const uint me = get_local_id(0);
        if (me % 2) cells[me] = 7 * me;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me % 2) out[me] = 1; else out[me] = cells[get_local_size(0) - 1 - me];
      })";
  const uint32_t group = 2 * lanes();
  expect_under_each_policy(source, group, tabulate(group, [&](uint32_t i) {
                             return i % 2 != 0 ? 1 : 7 * (group - 1 - i);
                           }));
  const auto is_barrier = [](uint64_t word) { return decode(word).opcode == Opcode::barrier; };
  EXPECT_EQ(std::ranges::count_if(compile(source).kernel("k").code, is_barrier), 1);
}

using Dispatch = KernelTest;
RUN_ON(Dispatch, "emulator", "tiny", "small", "fermi", "cramped");

TEST_P(Dispatch, SpareLanesWriteNothing) {
  constexpr uint32_t guard = 0xDEADBEEF;
  for (const uint32_t items : {1U, lanes() - 1, lanes() + 1}) {
    // The group is either as small as the grid, or cut to it.
    for (const uint32_t group : {items, 2 * lanes()}) {
      const Buffer out = upload(Words(3 * lanes(), guard));
      run("kernel void k(global uint* out) { out[get_global_id(0) + 2] = get_local_size(0); }",
          {.grid = {items}, .group = {group}, .arguments = {out}});
      EXPECT_EQ(download(out), tabulate(3 * lanes(), [&](uint32_t i) {
                  return i >= 2 && i < items + 2 ? items : guard;
                }));
    }
  }
}

TEST_P(Dispatch, IdsInThreeDimensionsWithAnOffsetAndCutGroups) {
  const Words grid{7, 6, 3};
  const Words group = capacity() >= 30 ? Words{3, 5, 2} : Words{3, 2, 2};
  const Words offset{100, 20, 3};
  const Words groups = tabulate(3, [&](uint32_t d) { return divide_up(grid[d], group[d]); });
  const Buffer out = zeros(7 * 6 * 3 * 4);
  const Buffer runs = zeros(groups[0] * groups[1] * groups[2]);
  run(R"(
      #define PLACE(d) (get_global_id(d) - get_global_offset(d))
      kernel void k(global uint* out, global uint* runs) {
        out += 4 * ((PLACE(2) * get_global_size(1) + PLACE(1)) * get_global_size(0) + PLACE(0));
        #pragma nounroll
        for (uint d = 0; d <= get_work_dim(); ++d) {
          out[d] += get_global_id(d) << 24 | get_group_id(d) << 16 | get_local_id(d) << 8 |
                    get_local_size(d);
        }
        if (get_local_id(0) + get_local_id(1) + get_local_id(2) != 0) return;
        atomic_inc(runs + (get_group_id(2) * get_num_groups(1) + get_group_id(1)) *
                              get_num_groups(0) + get_group_id(0));
      })",
      {.grid = grid, .group = group, .offset = offset, .arguments = {out, runs}});
  EXPECT_EQ(download(out), tabulate(7 * 6 * 3 * 4, [&](uint32_t word) {
              const uint32_t d = word % 4;
              if (d == 3) return 1U;
              const uint32_t place = Words{word / 4 % 7, word / 28 % 6, word / 168}[d];
              const uint32_t id = place / group[d];
              return (place + offset[d]) << 24 | id << 16 | place % group[d] << 8 |
                     std::min(group[d], grid[d] - id * group[d]);
            }));
  EXPECT_THAT(download(runs), testing::Each(1U));
}

TEST_P(Dispatch, AGroupMayFillTheCoreButNoMore) {
  Program program = compile(R"(
      kernel void k(global uint* out, local uchar* bytes, uint last) {
        if (get_local_id(0) == 0) bytes[last] = 9;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = bytes[last];
      })");
  const auto memory = static_cast<uint32_t>(config_.group_memory.size);
  const Buffer out = zeros(capacity() + 1);
  const auto launch = [&](uint32_t items, uint32_t bytes) {
    return Launch{.grid = {items},
                  .group = {items},
                  .arguments = {out, LocalArgument{bytes}, value(bytes - 1)}};
  };
  EXPECT_THAT(failure(program, launch(capacity() + 1, 4), Status::bad_input),
              HasSubstr("too large"));
  EXPECT_THAT(failure(program, launch(1, memory + 1), Status::bad_input),
              HasSubstr("group_memory.size"));
  driver_->launch(program, launch(capacity(), memory));
  EXPECT_EQ(download(out),
            tabulate(capacity() + 1, [&](uint32_t i) { return i < capacity() ? 9U : 0U; }));
}

// The driver does not refuse a group for its registers: it makes the kernel spill.
TEST_P(Dispatch, TheLargestGroupRunsAKernelThatWantsMoreRegisters) {
  const std::string source = R"(
      kernel void k(volatile global uint* out) {
        const uint i = get_global_id(0);
        uint kept[KEPT];
        #pragma unroll
        for (uint j = 0; j < KEPT; ++j) kept[j] = out[0] + i * j;
        barrier(CLK_GLOBAL_MEM_FENCE);
        uint hash = out[0];
        #pragma unroll
        for (uint j = 0; j < KEPT; ++j) hash = hash * hash + kept[j];
        out[i + 1] = hash;
      })";
  const auto budget =
      static_cast<uint32_t>(driver_->target().register_budget(static_cast<int>(capacity())));
  Program program = compile(source, {fmt::format("KEPT={}", budget + 1)});
  const Buffer out = zeros(capacity() + 1);
  const LaunchStatistics statistics =
      driver_->launch(program, {.grid = {capacity()}, .group = {capacity()}, .arguments = {out}});
  EXPECT_LE(statistics.registers, budget);
  EXPECT_EQ(download(out), tabulate(capacity() + 1, [&](uint32_t place) {
              uint32_t hash = 0;
              for (uint32_t j = 0; place != 0 && j <= budget; ++j)
                hash = hash * hash + (place - 1) * j;
              return hash;
            }));
}

TEST_P(Dispatch, ShortGroupsThatEndOnAStoreMiss) {
  reopen({"memory.latency=150"}, 1);
  const Buffer out = zeros(80 * 32);
  const LaunchStatistics statistics =
      run("kernel void k(global uint* out) { out[32 * get_global_id(0)] = get_group_id(0) + 1; }",
          {.grid = {80}, .group = {2}, .arguments = {out}});
  EXPECT_EQ(download(out),
            tabulate(80 * 32, [](uint32_t i) { return i % 32 == 0 ? i / 64 + 1 : 0; }));
  EXPECT_EQ(statistics[Counter::groups], 40U);
}

}  // namespace
}  // namespace heddle
