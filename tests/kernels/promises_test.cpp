// What OpenCL C promises and an optimiser for C would not keep: volatile accesses, and operations
// whose result is open but which must do no other harm.
#include <gmock/gmock.h>

#include "tests/kernels/kernel_test.h"

namespace heddle {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

using Volatile = KernelTest;
RUN_ON(Volatile, "emulator", "small", "shared");

TEST_P(Volatile, AReaderOfTheFlagSeesTheDataBeforeIt) {
  const Buffer stale = zeros(8);
  run(R"(
      kernel void k(volatile global uint* m, global uint* stale, global uint* sink) {
        const size_t id = get_global_id(0);
        for (uint n = 1; id == 0 && n <= 100; ++n) m[1] = n, m[0] = n;
        for (int i = 0; id != 0 && i < 50; ++i) {
          const uint flag = m[0], data = m[1];
          sink[id] += data * data / (data | 1);  // Tempts a scheduler to load the data first.
          stale[id] += data < flag;
        }
      })",
      {.grid = {8}, .group = {1}, .arguments = {zeros(2), stale, zeros(8)}});
  EXPECT_THAT(download(stale), Each(0));
}

TEST_P(Volatile, ALineThatWasReadBeforeDoesNotAnswer) {
  driver_->set_scheduling({.policy = "lrr"});
  const Buffer data = zeros(3);
  run(R"(
      kernel void k(volatile global int* flag, global int* data) {
        volatile global int* shared = data;
        if (get_group_id(0) == 0) {
          for (volatile int i = 0; i < 100; ++i) {}
          shared[0] = 42;
          *flag = 1;
        } else {
          const int neighbour = data[1];
          while (*flag == neighbour) {}
          data[2] = shared[0];
        }
      })",
      {.grid = {2}, .group = {1}, .arguments = {zeros(1), data}});
  EXPECT_EQ(download(data)[2], 42);
}

using PlainFlag = KernelTest;
RUN_ON(PlainFlag, "shared");

TEST_P(PlainFlag, AWaitBetweenCoresIsNotBlamedOnTheStack) {
  driver_.emplace(open_driver(DeviceKind::rtl, config_, {.max_cycles = 20'000}));
  Program program = compile(R"(
      kernel void k(global int* flag) {
        if (get_global_id(0) == 0) {
          while (*flag == 0) mem_fence(CLK_GLOBAL_MEM_FENCE);
        }
        barrier(CLK_GLOBAL_MEM_FENCE);
        flag[1] = 1;
      })");
  EXPECT_THAT(
      failure(program, {.grid = {8}, .group = {4}, .arguments = {zeros(2)}}, Status::kernel_failed),
      AllOf(HasSubstr("another work-group"), testing::Not(HasSubstr("wait on the SIMT"))));
}

TEST_P(Volatile, NoAccessIsDroppedOrMerged) {
  const auto instructions = [&](const std::string& body) {
    return run(
        "kernel void k(volatile global int* g) { volatile local int l[1]; "
        "volatile int p[1]; *g = *l = *p = 0;" +
            body + "}",
        {.grid = {1}, .arguments = {zeros(1)}})[Counter::issued];
  };
  const uint64_t plain = instructions("");
  EXPECT_EQ(instructions("*g; *g; *l; *l; *p; *p;"), plain + 6);
  EXPECT_GE(instructions("*g = 0; *g = 0; *l = 0; *l = 0; *p = 0; *p = 0;"), plain + 6);
}

using OpenResults = KernelTest;
RUN_ON(OpenResults, "emulator", "small");

// In each case `open` has some value, where `guard` holds, that the kernel then does not use.
TEST_P(OpenResults, LeaveTheTestThatGuardsThem) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"7 / zero", "zero == 0"},
      {"7u % zero", "zero == 0"},
      {"7L / (long)zero", "zero == 0"},
      {"((int4)(7) / (int4)(1, zero, 1, 1)).y", "zero == 0"},
      {"(int)(7LL % zero)", "zero == 0"},
      {"(INT_MIN + zero) / (zero - 1)", "zero == 0"},
      {"(int)(1e30f + zero)", "1e30f + zero > 1e20f"},
      {"(uint)(NAN + zero)", "zero == 0"},
      {"INT_MAX - zero + 1", "INT_MAX - zero + 1 < INT_MAX - zero"},
      {"abs(INT_MIN + zero)", "(int)abs(INT_MIN + zero) < 0"},
      {"mad24(INT_MAX - zero, 2, 0)", "zero == 0"},
      {"({ int unset; if (zero) unset = 1; unset; })", "zero == 0"},
      {"(int)as_long2((int3)(zero)).y", "zero == 0"},
      {"1 << (zero + 33)", "1 << (zero + 33) == 2"}};
  std::string source = "kernel void k(global int* out) { const int zero = out[0];\n";
  for (size_t i = 0; i < cases.size(); ++i) {
    source += fmt::format("{{ const int open = {}; out[{}] = ({}) ? 12345 : open; }}\n",
                          cases[i].first, i + 1, cases[i].second);
  }
  const Buffer out = zeros(cases.size() + 1);
  run(source + "}", {.grid = {1}, .arguments = {out}});
  const Words results = download(out);
  for (size_t i = 0; i < cases.size(); ++i) EXPECT_EQ(results[i + 1], 12345) << cases[i].first;
}

TEST_P(OpenResults, AConstantDivisionByZeroLeavesTheRestOfTheKernel) {
  EXPECT_THAT(outputs(R"(
      int share(int whole, int parts) { return whole / parts; }
      kernel void k(global uint* out) {
        const uint i = get_global_id(0);
        out[i] = 5;
        if (share(i, 0) == 77) out[i] += 0;
        out[i] += 1;
      })",
                      2),
              ElementsAre(6, 6));
}

TEST_P(OpenResults, AStoreThroughAPointerOfAnotherTypeIsSeen) {
  EXPECT_THAT(outputs(R"(
      kernel void k(global uint* out) {
        out[0] = 1;
        ((global float*)out)[get_global_id(0)] = 2.0f;
        out[0] += 1;
      })",
                      1),
              ElementsAre(0x40000001));
}

using ClangBuiltins = KernelTest;
RUN_ON(ClangBuiltins, "emulator", "small");

TEST_P(ClangBuiltins, ATrapIsAFaultThatNamesItsLine) {
  Program program = compile(R"(kernel void k(global int* out, int limit) {
      const int i = get_global_id(0);
      if (i > limit + 9) __builtin_trap();
      out[i] = i;
      if (i > limit) __builtin_trap();
    })");
  const Buffer out = zeros(4);
  driver_->launch(program, {.grid = {4}, .arguments = {out, value(3)}});
  EXPECT_THAT(download(out), ElementsAre(0, 1, 2, 3));
  for (const auto& [limit, line] : {std::pair{2, "test.cl:5"}, {-7, "test.cl:3"}}) {
    EXPECT_THAT(
        failure(program, {.grid = {4}, .arguments = {out, value(limit)}}, Status::kernel_failed),
        AllOf(HasSubstr(line), HasSubstr("trap"), HasSubstr("lane 3")));
  }
}

TEST_P(ClangBuiltins, PrefetchAndMemcmp) {
  EXPECT_THAT(outputs(R"(
      kernel void k(global uint* out) {
        const uint i = get_global_id(0);
        const uchar a[] = {1, 2, 3, 200, 5}, b[] = {1, 2, 3 + (i == 2), 100 + 100 * (i == 1), 5};
        __builtin_prefetch(a + i);
        const int order = __builtin_memcmp(a, b, 3 + min(i, 2u));
        out[i] = order < 0 ? 1 : order == 0 ? 2 : 3;
      })",
                      4),
              ElementsAre(2, 2, 1, 3));
}

TEST_P(ClangBuiltins, LocalArgumentsAreAlignedForTheirType) {
  const Buffer out = zeros(2);
  run(R"(
      kernel void k(global uint* out, local char* c, local float16* f, local char* d,
                    local long16* l) {
        volatile size_t first = (size_t)f, second = (size_t)l;
        out[0] = first % 64;
        out[1] = second % 128;
      })",
      {.grid = {1},
       .arguments = {out, LocalArgument{1}, LocalArgument{68}, LocalArgument{1},
                     LocalArgument{132}}});
  EXPECT_THAT(download(out), ElementsAre(0, 0));
}

}  // namespace
}  // namespace heddle
