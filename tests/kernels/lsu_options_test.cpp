// Each option of the LSU and the L1 shows in the counters.
#include "tests/kernels/kernel_test.h"

namespace heddle {
namespace {

class LsuOptions : public KernelTest {
 protected:
  // What `body` adds to the counters of one warp. It has `at`, whose rows are the L1's lines, and
  // `sum`. Each `read` waits for the one before.
  struct Cost {
    uint64_t reads, misses, group_passes;
  };
  Cost cost(const std::string& body, uint32_t items) {
    const auto counters = [&](const std::string& statements) {
      const LaunchStatistics statistics = run(fmt::format(R"(
          #define read(line) sum += at[(line) + sum][0]
          kernel void k(global uint (*at)[{}]) {{
            volatile local uint shared[64];
            uint sum = 0, i = get_local_id(0);
            read(1);
            {}
            at[2][0] = sum;
          }})",
                                                          config_.l1.line / 4, statements),
                                              {.grid = {items}, .arguments = {zeros(16384)}});
      const uint64_t misses = statistics[Counter::l1_misses];
      return Cost{statistics[Counter::l1_hits] + statistics[Counter::l1_merges] + misses, misses,
                  statistics[Counter::group_accesses]};
    };
    const Cost with = counters(body);
    const Cost without = counters("");
    return {with.reads - without.reads, with.misses - without.misses, with.group_passes};
  }
  uint32_t beats() const {
    return std::max(1U, lanes() / static_cast<uint32_t>(config_.lsu.lanes));
  }
  int sets() const { return config_.l1.size / (config_.l1.ways * config_.l1.line); }
};
RUN_ON(LsuOptions, "small", "narrow", "uncoalesced");

TEST_P(LsuOptions, ALineTakesARequestForEachBeatOrEachLane) {
  EXPECT_EQ(cost("sum += at[5][i];", lanes()).reads, config_.lsu.coalescing ? beats() : lanes());
  EXPECT_EQ(cost("shared[i] = 1;", lanes()).group_passes, beats());
}

TEST_P(LsuOptions, TheLowestLanesStoreStays) {
  EXPECT_EQ(outputs(R"(
      kernel void k(global uint* out) {
        volatile local uint shared;
        out[0] = shared = get_global_id(0) + 7;
        out[1] = shared;
      })",
                    lanes())[0],
            7U);
}

TEST_P(LsuOptions, AStoreKeepsOrEvictsItsLine) {
  EXPECT_EQ(cost("read(5); at[5][1] = sum; read(5);", 1).misses,
            config_.l1.on_write == "evict" ? 2U : 1U);
}

TEST_P(LsuOptions, OnlyALoadsFirstLinesAreKept) {
  const uint32_t kept =
      config_.l1.bypass_after > 0 ? static_cast<uint32_t>(config_.l1.bypass_after) : lanes();
  EXPECT_EQ(cost("read(5 + i); read(5 + i);", lanes()).misses, 2 * lanes() - kept);
}

// One line of a set is read between all the others, which come only once.
TEST_P(LsuOptions, OnlyLruAlwaysKeepsALineInUse) {
  constexpr uint64_t others = 24;
  const uint64_t misses =
      cost(fmt::format("for (int n = 1; n <= {}; ++n) {{ read(7); read(7 + n * {}); }}", others,
                       sets()),
           1)
          .misses;
  const uint64_t refetches = misses - others - 1;
  if (config_.l1.replacement == "lru") {
    EXPECT_EQ(refetches, 0U);
  } else if (config_.l1.replacement == "fifo") {
    EXPECT_EQ(refetches, (others - 1) / static_cast<uint64_t>(config_.l1.ways));
  } else {
    EXPECT_GT(refetches, 0U);
    EXPECT_LT(refetches, others - 1);
  }
}

}  // namespace
}  // namespace heddle
