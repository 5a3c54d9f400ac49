// The shape of the code that the finalizer makes.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <span>

#include "isa/disassembler.h"
#include "tests/compiler/finalizer/kernels.h"

namespace heddle {
namespace {

using enum Opcode;
using testing::ElementsAre;

struct Code {
  explicit Code(const std::string& hsail, int budget = max_registers, const Target& target = {}) {
    const CodeObject object = finalize(hsail, "k.hsail", target, {.register_budget = budget});
    needs = object.kernels[0].descriptor;
    listing = disassemble(object);
    for (const uint64_t word : object.kernels[0].code) all.push_back(decode(word));
    for (const Instruction& instruction : all) opcodes.push_back(instruction.opcode);
  }

  [[nodiscard]] ptrdiff_t count(Opcode opcode) const { return std::ranges::count(opcodes, opcode); }
  [[nodiscard]] size_t first(Opcode opcode) const {
    return static_cast<size_t>(std::ranges::find(opcodes, opcode) - opcodes.begin());
  }
  // From the target of the first backward branch to that branch.
  [[nodiscard]] std::span<const Instruction> loop() const {
    for (size_t pc = 0; pc < all.size(); ++pc) {
      const Form form = row_of(all[pc].opcode).form;
      if ((form == Form::branch || form == Form::jump) && all[pc].target <= pc) {
        return std::span(all).first(pc + 1).subspan(all[pc].target);
      }
    }
    return {};
  }

  KernelDescriptor needs;
  std::string listing;
  std::vector<Instruction> all;
  std::vector<Opcode> opcodes;
};

// `line` for each number below `count`, which takes the place of {0}.
std::string repeated(int count, const char* line) {
  std::string text;
  for (int index = 0; index < count; ++index) text += fmt::format(fmt::runtime(line), index);
  return text;
}

bool has_bank_conflict(const Instruction& instruction) {
  int odd = 0;
  for (int source = 0; source < 3; ++source) {
    if (!instruction.reads_register(source)) return false;
    odd += instruction.sources[static_cast<size_t>(source)] % 2;
  }
  return odd == 0 || odd == 3;
}

TEST(CodeQuality, AnArithmeticLoopHasNoCopiesOrBankConflicts) {
  // {0} is the accumulator, {1} to {3} are others, and $s20 and $s21 do not change.
  for (const char* line : {"fma_f32 {0}, {0}, $s20, $s21;", "mad_u32 {0}, $s20, $s21, {0};",
                           "fma_f32 {0}, {1}, $s20, {0};", "mad_u32 {0}, {0}, {1}, {2};",
                           "fma_f32 {0}, {1}, {3}, {0};", "fma_f32 {0}, {0}, {0}, $s20;"}) {
    std::string body = repeated(8, "ld_global_u32 $s1{0}, [$s1 + {0}00];") +
                       "ld_v3_global_u32 ($s20, $s21, $s2), [$s1 + 4]; @loop:";
    for (int index = 0; index < 64; ++index) {
      const auto at = [&](int distance) { return fmt::format("$s1{}", (index + distance) % 8); };
      body += fmt::format(fmt::runtime(line), at(0), at(1), at(2), at(3));
    }
    const Code code(kernel_with(body + "sub_u32 $s2, $s2, 1; cmp_ne_b1_u32 $c0, $s2, 0;" +
                                "cbr_b1 $c0, @loop;" +
                                repeated(8, "st_global_u32 $s1{0}, [$s1 + {0}00];")));
    EXPECT_EQ(code.loop().size(), 66) << code.listing;
    EXPECT_EQ(std::ranges::count_if(code.loop(), has_bank_conflict), 0) << code.listing;
    EXPECT_LE(code.needs.registers, 20) << code.listing;  // What a full `fermi` leaves.
    EXPECT_LT(code.first(add_u32) + 10, code.first(cbr)) << code.listing;
  }
}

TEST(CodeQuality, LargePointersCostNothing) {
  const Code code(R"(module &m:1:0:$full:$large:$default;
    kernel &k(kernarg_u64 %p) {
      workitemabsid_u32 $s0, 0; add_u32 $s0, $s0, 3; cvt_s64_s32 $d0, $s0; shl_u64 $d0, $d0, 2;
      ld_kernarg_align(8)_width(all)_u64 $d1, [%p]; add_u64 $d1, $d1, $d0;
      ld_global_align(4)_u32 $s1, [$d1]; st_global_align(4)_u32 $s1, [$d1 + 4]; ret;
    };)");
  EXPECT_THAT(code.opcodes, ElementsAre(ld_u32, mad_u32, ld_u32, st_u32, ret)) << code.listing;
  EXPECT_EQ(code.all[3].immediate, 16);
  EXPECT_EQ(code.needs.registers, 2);
}

TEST(CodeQuality, ConstantsFoldAndEqualValuesAreShared) {
  const Code code(kernel_with(R"(mov_u32 $s3, 6; mul_u32 $s3, $s3, 7; cmp_eq_b1_u32 $c0, $s3, 42;
    cbr_b1 $c0, @yes; st_global_u32 0, [$s1]; @yes:
    xor_b32 $s4, $s0, $s3; xor_b32 $s5, 42, $s0; div_u32 $s6, $s4, $s1; div_u32 $s5, $s5, 10;
    st_v2_global_u32 ($s4, $s5), [$s1];)"));
  EXPECT_THAT(code.opcodes, testing::UnorderedElementsAre(ld_u32, xor_b32, mulhi_u32, shr_u32,
                                                          st_u32, st_u32, ret))
      << code.listing;
}

TEST(CodeQuality, ShortBranchesBecomeSelectsButLoadsStayGuarded) {
  const auto guarded = [](const std::string& code) {
    return Code(kernel_with("cmp_lt_b1_u32 $c0, $s0, 5; cbr_b1 $c0, @else;" + code +
                            "br @end; @else: sub_u32 $s2, 9, $s0; @end:" + store_result));
  };
  const Code arithmetic = guarded("mul_u32 $s2, $s0, $s0;");
  EXPECT_EQ(arithmetic.count(cmov_b32), 1);
  EXPECT_EQ(arithmetic.count(cbr) + arithmetic.count(cbrz), 0);
  const Code load = guarded("ld_global_u32 $s2, [$s1];");
  EXPECT_EQ(load.count(cbr) + load.count(cbrz), 1);
}

TEST(CodeQuality, ALoopTestedAtItsTopHasOneBranch) {
  const Code code(kernel_with(R"(@test: cmp_ge_b1_u32 $c0, $s1, $s0; cbr_b1 $c0, @done;
    st_global_u32 7, [$s1]; add_u32 $s1, $s1, 4; st_global_u32 8, [$s1 + 100]; br @test;
    @done: st_global_u32 $s0, [$s1];)"));
  // Two stores, the step, the comparison and the branch: the constants are loaded before it.
  EXPECT_EQ(code.loop().size(), 5) << code.listing;
}

TEST(CodeQuality, LoadsRiseButNotPastStoresOrFences) {
  const auto loads_before_first_use = [](const std::string& between) {
    const Code code(kernel_with("ld_global_u32 $s2, [$s1]; mul_u32 $s2, $s2, $s2;" + between +
                                "ld_global_u32 $s3, [$s1 + 4]; xor_b32 $s2, $s2, $s3;" +
                                store_result));
    const auto is_global_load = [](const Instruction& instruction) {
      return instruction.opcode == ld_u32 && instruction.segment == Segment::global;
    };
    return std::ranges::count_if(std::span(code.all).first(code.first(mul_u32)), is_global_load);
  };
  EXPECT_EQ(loads_before_first_use(""), 2);
  EXPECT_EQ(loads_before_first_use("st_group_u32 $s2, [0];"), 2);
  EXPECT_EQ(loads_before_first_use("st_global_u32 $s2, [$s0];"), 1);
  EXPECT_EQ(loads_before_first_use("st_group_u32 $s2, [0]; memfence_scar_wg;"), 1);
}

TEST(CodeQuality, OnlyFencesBeyondTheGroupAreInstructions) {
  EXPECT_THAT(Code(kernel_with("memfence_scar_wg; wavebarrier; memfence_screl_agent;"
                               "memfence_scar_system;"))
                  .opcodes,
              ElementsAre(memfence_screl, memfence_scacq, ret));
}

TEST(CodeQuality, HoistingNeverCausesSpills) {
  const std::string sum = repeated(40, "ld_global_u32 $s3, [$s1 + {0}00]; add_f32 $s2, $s2, $s3;");
  EXPECT_GT(Code(kernel_with(sum + store_result)).needs.registers, min_register_budget);
  EXPECT_EQ(Code(kernel_with(sum + store_result), min_register_budget).needs.private_bytes, 0);
}

TEST(CodeQuality, SpillsStayOutOfTheLoopAndWithinTheBudget) {
  const std::string hsail =
      kernel_with(repeated(30, "ld_global_u32 $s1{0}, [$s1 + {0}00];") +
                  "@loop: mad_u32 $s0, $s0, $s10, $s11; cmp_lt_b1_u32 $c0, $s0, $s12;"
                  "cbr_b1 $c0, @loop; st_global_u32 $s0, [$s1];" +
                  repeated(30, "st_global_u32 $s1{0}, [$s1 + {0}04];"));
  const Code code(hsail, min_register_budget);
  EXPECT_LE(code.needs.registers, min_register_budget);
  EXPECT_GT(code.needs.private_bytes, 0);
  EXPECT_EQ(code.loop().size(), 3) << code.listing;
  EXPECT_EQ(Code(hsail).needs.private_bytes, 0);
}

TEST(CodeQuality, ARequiredGroupSizeLowersTheBudget) {
  const std::string body = repeated(30, "ld_global_u32 $s1{0}, [$s1 + {0}00];") +
                           repeated(30, "st_global_u32 $s1{0}, [$s1 + {0}04];");
  const Target target{.register_rows = 512};
  EXPECT_GT(Code(kernel_with(body), max_registers, target).needs.registers, 16);
  EXPECT_EQ(Code(kernel_with("requiredworkgroupsize 16, 16, 1;" + body), max_registers, target)
                .needs.registers,
            16);
}

TEST(CodeQuality, LoopsWithNoExitReconverge) {
  EXPECT_THAT(Code(kernel_with("@a: br @b; @b: br @a;")).opcodes, testing::Each(br));
  const Code code(kernel_with(R"(@loop: ld_global_u32 $s2, [$s1]; cmp_lt_b1_u32 $c0, $s2, $s0;
    cbr_b1 $c0, @skip; st_global_u32 $s0, [$s1]; @skip: barrier; br @loop;)"));
  EXPECT_EQ(code.count(ret), 0);
  EXPECT_EQ(code.count(barrier), 1);
  EXPECT_EQ(code.all.at(code.first(cbr)).reconvergence, code.first(barrier)) << code.listing;
}

}  // namespace
}  // namespace heddle
