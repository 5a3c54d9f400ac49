// Functions that are not inlined: recursion, subroutines, and what they need from their kernel.
#include <gmock/gmock.h>

#include "compiler/finalizer/finalizer.h"
#include "tests/kernels/kernel_test.h"

namespace heddle {
namespace {

using testing::AllOf;
using testing::HasSubstr;

using Calls = KernelTest;
RUN_ON(Calls, "emulator", "tiny");

uint32_t fibonacci(uint32_t n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

TEST_P(Calls, LanesRecurseToDifferentDepthsAndMeetAgain) {
  EXPECT_EQ(outputs(R"(
      uint fibonacci(uint n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
      kernel void k(global uint* out) {
        const uint i = get_global_id(0);
        const uint value = fibonacci(i % 11);
        out[i] = value + 1000 * sub_group_reduce_add(1);
      })",
                    16),
            tabulate(16, [&](uint32_t i) { return fibonacci(i % 11) + 1000 * lanes(); }));
}

uint32_t male(uint32_t n);
uint32_t female(uint32_t n) { return n == 0 ? 1 : n - male(female(n - 1)); }
uint32_t male(uint32_t n) { return n == 0 ? 0 : n - female(male(n - 1)); }

TEST_P(Calls, FunctionsCallEachOther) {
  EXPECT_EQ(outputs(R"(
      uint male(uint n);
      __attribute__((noinline)) uint female(uint n) { return n == 0 ? 1 : n - male(female(n - 1)); }
      __attribute__((noinline)) uint male(uint n) { return n == 0 ? 0 : n - female(male(n - 1)); }
      kernel void k(global uint* out) {
        const uint i = get_global_id(0);
        out[i] = 100 * female(i) + male(i);
      })",
                    8),
            tabulate(8, [](uint32_t i) { return 100 * female(i) + male(i); }));
}

TEST_P(Calls, EachDepthHasItsOwnArraysAndCopyOfAStruct) {
  EXPECT_EQ(
      outputs(R"(
      typedef struct { uint digits[4]; } Number;
      uint walk(Number copy, uint* above, uint depth) {
        uint own[3] = {depth, depth, depth};
        copy.digits[depth % 4] += depth;
        above[depth % 3] += 10;
        if (depth == 0) return get_global_id(0);
        const uint below = walk(copy, own, depth - 1);
        return below + own[(depth - 1) % 3] + copy.digits[(depth - 1) % 4];
      }
      kernel void k(global uint* out) {
        uint top[3] = {0};
        const Number start = {{0}};
        const uint depth = get_global_id(0) % 4;
        out[get_global_id(0)] = walk(start, top, depth) + 100 * top[depth % 3] + start.digits[depth];
      })",
              8),
      tabulate(8, [](uint32_t i) { return i + 1000 + 10 * (i % 4) + i % 4 * (i % 4 + 1) / 2; }));
}

constexpr const char* deep = R"(
      uint mix(uint n) { return n == 0 ? 1 : (mix(n - 1) ^ n) * 3; }
      kernel void k(global uint* out) { out[0] = mix(out[0] + 700); })";

TEST_P(Calls, AStackThatOverflowsIsAFaultAndCanBeMadeLarger) {
  Program program = compile(deep);
  EXPECT_THAT(failure(program, {.grid = {1}, .arguments = {zeros(1)}}, Status::kernel_failed),
              AllOf(HasSubstr("overflowed its stack"), HasSubstr("test.cl:2")));
  uint32_t expected = 1;
  for (uint32_t n = 1; n <= 700; ++n) expected = (expected ^ n) * 3;
  EXPECT_EQ(outputs(std::string("constant uint heddle_stack_bytes = 16384;") + deep, 1),
            Words{expected});
}

TEST_P(Calls, ASubroutineStandsOnceAndWorksUnderAnyBudget) {
  const auto source = [](const char* attribute) {
    return std::string("#define HOW ") + attribute + R"(
      constant uint table[4] = {3, 1, 4, 1};
      HOW uint8 stir(uint8 v, ulong by) {
        for (uint n = 0; n < get_local_id(0) % 3; ++n) v = rotate(v, v.s12345670) + table[v.s0 % 4];
        return v * (uint)(by >> 30) + (uint)get_global_id(0);
      }
      HOW uint8 twice(uint8 v) { return stir(stir(v, 7UL << 31), v.s1 | 1UL << 33) ^ (v / 7 + v % 5); }
      kernel void k(global uint* out) {
        const uint i = get_global_id(0);
        uint8 v = (uint8)(1, 2, 3, 4, 5, 6, 7, 8) * i;
        if (i % 2 != 0) v = twice(v);
        v += twice(v + 1) + stir(v, 1UL << 30);
        out[i] = v.s0 ^ v.s1 ^ v.s2 ^ v.s3 ^ v.s4 ^ v.s5 ^ v.s6 ^ v.s7;
      })";
  };
  const Words inlined = outputs(source(""), 8);
  const Program called = compile(source("__attribute__((noinline))"));
  EXPECT_LT(called.kernel("").code.size(), compile(source("")).kernel("").code.size() * 2 / 3);
  for (const int budget : {8, 12, 128}) {
    Program program = driver_->load(
        finalize(called.object().hsail, "k", driver_->target(), {.register_budget = budget}));
    const Buffer out = zeros(8);
    driver_->launch(program, {.grid = {8}, .arguments = {out}});
    EXPECT_EQ(download(out), inlined) << budget;
  }
}

TEST_P(Calls, ARecursiveFunctionPrints) {
  std::string text;
  driver_->set_print([&](const std::string& more) { text += more; });
  outputs(R"(
      void count(int n) { if (n > 0) count(n - 1); printf("%d ", n); }
      kernel void k(global uint* out) { count(out[0] + 3); })",
          1);
  EXPECT_EQ(text, "0 1 2 3 ");
}

}  // namespace
}  // namespace heddle
