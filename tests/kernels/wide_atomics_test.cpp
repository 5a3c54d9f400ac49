// Atomics on 64 bits, which take a lock.
#include <gmock/gmock.h>

#include "tests/kernels/kernel_test.h"

namespace heddle {
namespace {

using WideAtomics = KernelTest;
RUN_ON(WideAtomics, "emulator", "small", "shared");

TEST_P(WideAtomics, NoUpdateIsLostOrTorn) {
  const Buffer totals = upload<int64_t>({0, 0, 0, 0, -1, 0, 0});
  const Buffer tickets = zeros(24);
  run(R"(
      #pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
      #pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
      kernel void k(global long* totals, global uint* tickets) {
        const long i = get_global_id(0);
        local long sum;
        if (get_local_id(0) == 0) sum = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        ++tickets[atom_add(totals, 0xFFFFFFFFL) / 0xFFFFFFFFL];
        atom_min(totals + 1, (5 - i) << 32);
        atom_max((global ulong*)totals + 2, (5 - i) << 32);
        atom_or(totals + 3, 1L << 2 * i);
        atom_and(totals + 4, ~(1L << 2 * i));
        long seen = 0, expected;
        do expected = seen, seen = atom_cmpxchg(totals + 5, expected, as_long(as_double(expected) + i));
        while (seen != expected);
        atom_sub(&sum, 0x80000000L);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (get_local_id(0) == 0) atom_add(totals + 6, atom_xchg(&sum, 0));
      })",
      {.grid = {24}, .group = {8}, .arguments = {totals, tickets}});
  EXPECT_THAT(
      download<int64_t>(totals),
      testing::ElementsAre(24 * 0xFFFFFFFFL, -(18L << 32), -(1L << 32), 0x555555555555,
                           ~0x555555555555, std::bit_cast<int64_t>(276.0), -24 * 0x80000000L));
  EXPECT_THAT(download(tickets), testing::Each(1));
}

}  // namespace
}  // namespace heddle
