#include "tests/kernels/kernel_test.h"

namespace heddle {
namespace {

using ReplayQueue = KernelTest;

// Each load of the other warps needs an MSHR for every lane.
TEST_P(ReplayQueue, LoadsFromGroupMemoryPassThoseThatWaitForAnMshr) {
  constexpr uint32_t steps = 400;
  const auto cycles_with = [&](uint32_t warps) {
    return run(R"(
        kernel void k(global uint* data, uint lanes, uint steps) {
          volatile local uint ring[8], is_done;
          const uint id = get_local_id(0);
          if (id < 8) ring[id] = (id + 1) % 8, is_done = 0;
          barrier(CLK_LOCAL_MEM_FENCE);
          uint at = 0;
          if (id < lanes) {
            for (uint step = 0; step < steps; ++step) at = ring[at];
            is_done = 1;
          } else {
            for (uint turn = 0; !is_done; ++turn) at += data[(id * 32 + turn * 8192) % 262144];
          }
          if (at == 99) *data = 1;
        })",
               {.grid = {warps * lanes()},
                .group = {warps * lanes()},
                .arguments = {zeros(262144), value(lanes()), value(steps)}})[Counter::cycles];
  };
  const uint64_t alone = cycles_with(1);
  const uint64_t one_wide_load =
      32 * 128 / 16;  // Its cycles on the bus, which each step would wait at least.
  EXPECT_LT(cycles_with(8), alone + steps * one_wide_load / 4);
}

RUN_ON(ReplayQueue, "fermi");

}  // namespace
}  // namespace heddle
