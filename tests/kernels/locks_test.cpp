// Lanes of one warp that wait for each other.
#include <gmock/gmock.h>

#include "tests/kernels/kernel_test.h"

namespace heddle {
namespace {

using testing::Each;
using testing::ElementsAre;

class Locks : public KernelTest {
 protected:
  // `m` has four words, and `i` is the work-item's id.
  static std::string kernel_of(const std::string& body) {
    return "kernel void k(volatile global uint* m) { const uint i = get_global_id(0);\n" + body +
           "}";
  }

  Words after(const std::string& body, uint32_t items = 16, uint32_t group = 8) {
    const Buffer words = zeros(4);
    run(kernel_of(body), {.grid = {items}, .group = {group}, .arguments = {words}});
    return download(words);
  }
};
RUN_ON(Locks, "emulator", "small", "shared");

TEST_P(Locks, EveryFormOfSpinLockLetsAllThrough) {
  for (const char* body :
       {"while (atomic_cmpxchg(m, 0, 1) != 0) {} m[1] += i; atomic_xchg(m, 0);",
        "while (atomic_xchg(m, 1) != 0) {} m[1] += i; *(global uint*)m = 0;",
        "while (m[0] != 0 || atomic_xchg(m, 1) != 0) {} m[1] += i; m[0] = 0;",
        "while (atomic_inc(m) != 0) {} m[1] += i; atomic_xchg(m, 0);",
        "for (bool done = false; !done;)"
        "  if (atomic_cmpxchg(m, 0, 1) == 0) m[1] += i, m[0] = 0, done = true;",
        "uint seen; do seen = m[0] & ~1; while (atomic_cmpxchg(m, seen, seen | 1) != seen);"
        "m[1] += i; m[0] = 0;",
        "for (uint n = 0; n < i; ++n) { while (atomic_xchg(m, 1)) {} m[1] += 1; m[0] = 0; }",
        "if (i % 2) { while (atomic_xchg(m, 1)) {} m[1] += i; m[0] = 0; return; }"
        "while (atomic_or(m, 1)) {} m[1] += i; m[0] = 0;",
        "volatile bool flags[2] = {true, true};"
        "while (flags[i % 2]) flags[i % 2] = atomic_xchg(m, 1); m[1] += i; m[0] = 0;"}) {
    EXPECT_THAT(after(body), ElementsAre(0, 120, 0, 0)) << body;
  }
}

TEST_P(Locks, TicketsAreServedInOrder) {
  EXPECT_THAT(after("const uint mine = atomic_inc(m); while (m[1] != mine) {}"
                    "m[2] += m[2] == mine; m[1] = mine + 1;"),
              ElementsAre(16, 16, 16, 0));
}

TEST_P(Locks, TwoAreHeldAtOnce) {
  EXPECT_THAT(after("while (atomic_xchg(m + i % 2, 1)) {} while (atomic_xchg(m + 2, 1)) {}"
                    "m[3] += 1; m[2] = 0; m[i % 2] = 0;"),
              ElementsAre(0, 0, 0, 16));
}

TEST_P(Locks, AValueIsHandedOnInEitherDirection) {
  EXPECT_EQ(after("while (m[0] != 7 - i) {} m[1] = m[1] * 10 + i; m[0] = 8 - i;", 8)[1], 76543210);
  for (const char* waits : {"i == 0", "i != 0"}) {
    EXPECT_EQ(after(fmt::format("if ({}) {{ while (m[0] == 0) {{}} m[1] = m[0]; }} else m[0] = 5;",
                                waits),
                    8)[1],
              5);
  }
}

TEST_P(Locks, LanesAreTogetherAgainForABarrierOrAVote) {
  const Words words = after(R"(
      local uint lock, count;
      if (get_local_id(0) == 0) lock = count = 0;
      for (int round = 0; round < 2; ++round) {
        barrier(CLK_LOCAL_MEM_FENCE);
        while (atomic_xchg(&lock, 1)) {}
        *(volatile local uint*)&count += 1;
        atomic_xchg(&lock, 0);
        if (sub_group_reduce_add(1) != get_sub_group_size()) m[1] = 1;
      }
      barrier(CLK_LOCAL_MEM_FENCE);
      if (count != 16) m[2] = 1;)");
  EXPECT_THAT(words, Each(0));
}

// Yielding would run what follows such a loop once for each lane.
TEST_P(Locks, ALoopThatWaitsForNobodyKeepsItsLanesTogether) {
  for (const char* loop :
       {"uint old; do old = m[0]; while (atomic_cmpxchg(m, old, old * 3 + i) != old);",
        "uint old = m[0], seen; do seen = old, old = atomic_cmpxchg(m, seen, seen * 3 + i);"
        "while (old != seen);",
        "for (uint n = 0; n < i; ++n) if (atomic_inc(m) % 2) m[1] = n;"}) {
    const Buffer words = zeros(4);
    const std::string source =
        kernel_of(loop + std::string("atomic_max(m + 2, atomic_inc(m + 3) - i);"));
    run(source, {.grid = {lanes()}, .arguments = {words}});
    EXPECT_EQ(download(words)[2], 0) << loop;
  }
}

}  // namespace
}  // namespace heddle
