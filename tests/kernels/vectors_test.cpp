// Loads and stores of 8 and 16 bytes, and the registers that they and doubles need.
#include <gmock/gmock.h>

#include "compiler/finalizer/finalizer.h"
#include "isa/disassembler.h"
#include "tests/kernels/kernel_test.h"

namespace heddle {
namespace {

using testing::HasSubstr;
using testing::Not;

class Vectors : public KernelTest {
 protected:
  std::string code_of(const std::string& source) { return disassemble(compile(source).object()); }
};
RUN_ON(Vectors, "fermi", "narrow");

TEST_P(Vectors, ACopyOfVectorsWritesEachLineOnce) {
  const uint32_t items = 32 * static_cast<uint32_t>(config_.core.lanes);
  const uint32_t words = 64 * items;
  const Words in = tabulate(words, [](uint32_t i) { return i * 2654435761U; });
  const auto copy = [&](const std::string& type, uint32_t length) {
    const Buffer out = zeros(words);
    const LaunchStatistics statistics =
        run(fmt::format("kernel void k(global {0}* a, global {0}* o) {{"
                        "for (int i = get_global_id(0); i < {1}; i += {2}) o[i] = a[i]; }}",
                        type, words / length, items),
            {.grid = {items}, .arguments = {upload(in), out}});
    EXPECT_EQ(download(out), in) << type;
    return statistics;
  };
  const LaunchStatistics scalars = copy("uint", 1);
  for (const auto& [type, length] : {std::pair{"uint2", 2U}, {"ulong", 2U}, {"uint4", 4U}}) {
    const LaunchStatistics vectors = copy(type, length);
    // Memory bounds both, and how well reads and writes overlap varies with the loop.
    EXPECT_LE(vectors[Counter::cycles], scalars[Counter::cycles] * 6 / 5) << type;
    EXPECT_LE(vectors[Counter::l1_writes], scalars[Counter::l1_writes]) << type;
  }
}

// Each group has 4 bytes more than a multiple of 16, and several are resident.
TEST_P(Vectors, EveryGroupsLocalMemoryIsAligned) {
  const std::string source = R"(kernel void k(global uint4* out) {
      local uint4 cells[8];
      local uint first;
      const uint i = get_local_id(0), id = get_global_id(0);
      cells[i] = 4 * id + (uint4)(0, 1, 2, 3);
      if (i == 0) first = 4 * id;
      barrier(CLK_LOCAL_MEM_FENCE);
      out[id] = cells[7 - i].wzyx - first;
    })";
  EXPECT_THAT(code_of(source), testing::AllOf(HasSubstr("ld_v4_group"), HasSubstr("st_v4_group")));
  const Buffer out = zeros(256);
  run(source, {.grid = {64}, .group = {8}, .arguments = {out}});
  EXPECT_EQ(download(out), tabulate(256, [](uint32_t i) { return 31 - i % 32; }));
}

TEST_P(Vectors, WordsAreNotJoinedPastAStoreThatMayAliasThem) {
  const Buffer data = upload(Words{1, 2, 3, 4});
  run(R"(typedef struct __attribute__((aligned(16))) { uint words[4]; } Quad;
      #define a quad->words
      kernel void k(global Quad* quad, global uint* b) {
        const uint first = a[0];
        b[1] = 7;
        a[2] = first + a[1];
        b[2] += 1;
        a[3] = 5;
      })",
      {.grid = {1}, .arguments = {data, data}});
  EXPECT_EQ(download(data), (Words{1, 7, 9, 5}));
}

TEST_P(Vectors, VolatileAndUnalignedWordsStayApart) {
  EXPECT_THAT(code_of("kernel void k(volatile global uint4* a, global uint* b) {"
                      "vstore4(*a + vload4(1, b), 0, b); }"),
              Not(HasSubstr("_v")));
}

TEST_P(Vectors, AMisalignedOneFaults) {
  Program program =
      compile("kernel void k(global uint* a, int at) { *(global uint4*)(a + at) = at; }");
  EXPECT_THAT(
      failure(program, {.grid = {1}, .arguments = {zeros(8), value(2)}}, Status::kernel_failed),
      HasSubstr("align"));
}

TEST_P(Vectors, TuplesSpillWithinAnyBudget) {
  const CodeObject object = compile(R"(kernel void k(global double2* data) {
      double2 kept[6];
      for (int i = 0; i < 6; ++i) kept[i] = data[i];
      for (int round = 0; round < (int)get_global_size(0); ++round) {
        for (int i = 0; i < 6; ++i) kept[i] = fma(kept[i], kept[(i + 1) % 6].yx, kept[(i + 2) % 6]);
      }
      for (int i = 0; i < 6; ++i) data[i] = kept[i];
    })")
                                .object();
  const auto in = tabulate(12, [](uint32_t i) { return 0.1 * i - 0.3; });
  std::vector<double> expected = in;
  for (size_t i = 0; i < 12; i += 2) {
    const double x = std::fma(expected[i], expected[(i + 3) % 12], expected[(i + 4) % 12]);
    expected[i + 1] = std::fma(expected[i + 1], expected[(i + 2) % 12], expected[(i + 5) % 12]);
    expected[i] = x;
  }
  for (const int budget : {8, 9, 11, 14, 20, 64}) {
    Program program =
        driver_->load(finalize(object.hsail, "k", driver_->target(), {.register_budget = budget}));
    const Buffer data = upload(in);
    driver_->launch(program, {.grid = {1}, .arguments = {data}});
    EXPECT_EQ(download<double>(data), expected) << budget;
  }
}

TEST_P(Vectors, AnObjectWithTuplesLoadsOnACoreWithout) {
  const CodeObject object = compile("kernel void k(global double2* a) { *a *= *a; }").object();
  ASSERT_THAT(disassemble(object), testing::AllOf(HasSubstr("ld_v4"), HasSubstr("mul_f64")));
  Target plain = driver_->target();
  plain.vectors = false;
  plain.doubles = Doubles::software;
  EXPECT_THAT(disassemble(load_code_object(serialize(object), "k", plain)),
              Not(testing::AnyOf(HasSubstr("ld_v4"), HasSubstr("mul_f64"))));
}

class DpUnit : public KernelTest {};
RUN_ON(DpUnit, "fermi");

TEST_P(DpUnit, RunsAtAnEighthOfTheRateOfFloats) {
  const auto cycles = [&](const std::string& type, int rounds) {
    Program program = compile(R"(kernel void k(global T* data, int rounds) {
        T x = data[0], a = x, b = x + 1, c = x + 2, d = x + 3;
        _Pragma("nounroll") for (int i = 0; i < rounds; ++i) {
          _Pragma("unroll") for (int j = 0; j < 16; ++j) {
            a = fma(a, x, b), b = fma(b, x, c), c = fma(c, x, d), d = fma(d, x, a);
          }
        }
        data[1] = a + b + c + d;
      })",
                              {"T=" + type});
    return static_cast<double>(driver_->launch(
        program, {.grid = {768}, .arguments = {zeros(4), value(rounds)}})[Counter::cycles]);
  };
  EXPECT_NEAR(
      (cycles("double", 4) - cycles("double", 2)) / (cycles("float", 4) - cycles("float", 2)), 8,
      0.5);
}

}  // namespace
}  // namespace heddle
