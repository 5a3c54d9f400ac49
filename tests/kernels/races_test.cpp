// Work-items race over a few lines with every kind of access. No result can be foretold, but
// lockstep checks each load against the order in which the accesses took effect.
#include "tests/kernels/kernel_test.h"

namespace heddle {
namespace {

using Races = KernelTest;
RUN_ON(Races, "tiny", "small", "fermi", "cramped", "narrow", "uncoalesced");

constexpr const char* storm = R"(
kernel void storm(global uint* words, uint mask, global uint* steps) {
  volatile local uint shared[128];
  for (uint i = get_local_id(0); i < 128; i += get_local_size(0)) shared[i] = i;
  barrier(CLK_LOCAL_MEM_FENCE);
  uint state = get_global_id(0) * 2654435761u + 1, value = state;
  for (uint step = 0; step < 12; ++step) {
    state = state * 1664525u + 1013904223u;
    const uint at = (step & 1 ? get_global_id(0) + step : state >> 12) & mask;
    value += words[at] + words[(at + 5) & mask] + shared[at % 128];
    switch (state >> 29) {
      case 0: words[at] = value; break;
      case 1: ((global uchar*)words)[4 * at + (value & 3)] = value; break;
      case 2: value += ((volatile global short*)words)[2 * at + (value & 1)]; break;
      case 3: value += atomic_max(&words[at], value); break;
      case 4: ((volatile local ushort*)shared)[at % 256] = value; break;
      case 5: value += atomic_cmpxchg(&shared[at % 128], at % 128, value); break;
      case 6: value += atomic_sub((volatile global int*)&words[at & 3], step); break;
      default: mem_fence(CLK_GLOBAL_MEM_FENCE);
    }
    value ^= words[at] + *(volatile global uint*)&words[(at + step) & mask];
    atomic_inc(steps);
  }
  words[value & mask] = value;
})";

TEST_P(Races, EveryLoadSeesTheLatestStore) {
  uint64_t merges = 0;
  for (uint64_t seed = 0; seed < 4; ++seed) {
    reopen({fmt::format("memory.latency={}", 1 + 9 * seed)}, seed);
    const uint32_t words = seed % 2 == 0 ? 64 : 8192;
    const uint32_t items = 5 * lanes();
    const Buffer steps = zeros(1);
    const LaunchStatistics statistics =
        run(storm, {.grid = {items},
                    .group = {2 * lanes()},
                    .arguments = {upload(random_words(words)), value(words - 1), steps}});
    EXPECT_EQ(download(steps)[0], 12 * items);
    EXPECT_GT(statistics[Counter::l1_hits], 0U);
    merges += statistics[Counter::l1_merges];
  }
  EXPECT_EQ(merges > 0, config_.l1.merges > 1);
}

}  // namespace
}  // namespace heddle
