#include "gen/core/cells.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "tests/rtl/bench.h"

namespace heddle::test {
namespace {

using enum Opcode;
using testing::AssertionFailure;
using testing::AssertionResult;
using testing::AssertionSuccess;

AssertionResult sp_is_right(Bench& bench, std::span<const SpCycle> cycles) {
  const auto results = bench.run_sp(cycles);
  for (size_t i = 0; i < cycles.size(); ++i) {
    for (size_t lane = 0; lane < 2; ++lane) {
      const Case& of = cycles[i].lanes[lane];
      const uint32_t result = results[i][lane];
      if (cycles[i].valid && (cycles[i].active >> lane & 1) != 0) {
        if (!is_right(of, result)) return AssertionFailure() << describe(of, result);
      } else if (i > 0 && result != results[i - 1][lane]) {
        return AssertionFailure() << "an idle lane changed its result in cycle " << i;
      }
    }
  }
  return AssertionSuccess();
}

// The cases share opcode and ftz, and are even in number.
AssertionResult unit_is_right(Bench& bench, std::span<const Case> cases, bool gaps = false) {
  const std::vector<uint32_t> results =
      gaps ? bench.run_sfu(cases, true).results : bench.run(cases);
  for (size_t i = 0; i < cases.size(); ++i) {
    if (!is_right(cases[i], results[i]))
      return AssertionFailure() << describe(cases[i], results[i]);
  }
  return AssertionSuccess();
}

std::vector<Case> some_cases(RandomCases& random, Opcode opcode, size_t count) {
  const bool ftz = random.below(4) == 0;
  std::vector<Case> cases(count);
  for (Case& each : cases) each = random.next(opcode, ftz);
  return cases;
}

std::vector<Opcode> all_opcodes(Feature most) {
  std::vector<Opcode> opcodes = opcodes_of(Unit::sp, most);
  for (const Opcode opcode : opcodes_of(Unit::sfu, most)) opcodes.push_back(opcode);
  return opcodes;
}

TEST(Cells, NotableValues) {
  for (const Feature most : {Feature::native, Feature::none}) {
    Bench bench(most);
    for (const Opcode opcode : all_opcodes(most)) {
      EXPECT_TRUE(unit_is_right(bench, directed_cases(opcode, false)));
      if (most == Feature::none) continue;
      EXPECT_TRUE(unit_is_right(bench, directed_cases(opcode, true)));
    }
  }
}

TEST(Cells, RandomValues) {
  Bench bench;
  RandomCases random(1);
  for (const Opcode opcode : all_opcodes(Feature::native)) {
    const bool rounds_a_sum = opcode >= add_f32 && opcode <= fma_f32;
    const int rounds = (long_run() ? 1000 : 10) * (opcode == fma_f32 ? 60 : rounds_a_sum ? 10 : 1);
    for (int round = 0; round < rounds; ++round) {
      ASSERT_TRUE(unit_is_right(bench, some_cases(random, opcode, 500)));
    }
  }
}

TEST(Cells, KnownAnswers) {
  const std::vector<std::pair<Case, uint32_t>> answers = {
      {{add_f32, 0x41000001, 0xBF800004}, 0x40E00001},              // Normalise before rounding.
      {{fma_f32, 0x3F800001, 0x3F800001, 0xBF800002}, 0x28800000},  // The product is not rounded.
      {{fma_f32, 0x7F7FFFFF, 0x40000000, 0xFF7FFFFF}, 0x7F7FFFFF},  // Nor does it overflow.
      {{fma_f32, 0x3FC00000, 0x3F800001, 0x80000001}, 0x3FC00001},  // A far addend breaks a tie.
      {{fma_f32, 0x80000001, 0x00000001, 0x00000000}, 0x80000000},  // Underflow keeps the sign.
      {{sub_f32, 0xBF800000, 0xBF800000}, 0x00000000},              // Cancellation gives +0.
      {{mul_f32, 0x00800000, 0x3F7FFFFF, 0, true}, 0x00800000},     // ftz acts after rounding.
      {{mul_f32, 0x80800000, 0x3F7FFFFE, 0, true}, 0x80000000},
  };
  Bench bench;
  for (const auto& [of, answer] : answers) {
    const uint32_t result = bench.run_sp(std::array{SpCycle{{of, of}}})[0][0];
    EXPECT_EQ(result, answer) << describe(of, result);
  }
}

TEST(Cells, ARowWithoutControlsOrWithAnUnknownOneIsRefused) {
  EXPECT_EQ(control_word({.unit = Unit::sp, .controls = "times_one bitwise=3"}), 0xC20U);
  EXPECT_EQ(control_word({.unit = Unit::sfu, .controls = "divide curve=5"}), 0x500020U);
  EXPECT_THROW(control_word({.unit = Unit::sp}), std::logic_error);
  EXPECT_THROW(control_word({.unit = Unit::sp, .controls = "times_two"}), std::logic_error);
  EXPECT_THROW(control_word({.unit = Unit::sfu, .controls = "times_one"}), std::logic_error);
}

TEST(Sp, MixedInstructionsBackToBack) {
  for (const Feature most : {Feature::floating, Feature::none}) {
    Bench bench(most);
    RandomCases random(2);
    const std::vector<Opcode> opcodes = opcodes_of(Unit::sp, most);
    std::vector<SpCycle> cycles(50'000);
    for (SpCycle& cycle : cycles) {
      const auto cases = some_cases(random, opcodes[random.below(opcodes.size())], 2);
      cycle = {{cases[0], cases[1]}, random.below(8) != 0, static_cast<uint8_t>(random.below(4))};
    }
    EXPECT_TRUE(sp_is_right(bench, cycles));
  }
}

TEST(Sfu, MixedInstructionsWithGaps) {
  for (const Feature most : {Feature::native, Feature::floating, Feature::none}) {
    Bench bench(most);
    RandomCases random(3);
    const std::vector<Opcode> opcodes = opcodes_of(Unit::sfu, most);
    for (int i = 0; i < 3000; ++i) {
      const Opcode opcode = opcodes[random.below(opcodes.size())];
      ASSERT_TRUE(unit_is_right(bench, some_cases(random, opcode, 1 + random.below(6)), true));
    }
  }
}

struct Timing {
  int latency;
  int interval;
};

Timing documented_timing(Opcode opcode) {
  if (opcode >= div_u32 && opcode <= rem_s32) return {26, 18};
  if (opcode == div_f32) return {23, 15};
  if (opcode == sqrt_f32) return {22, 14};
  return {row_of(opcode).feature == Feature::native ? 14 : 9, 1};
}

TEST(Sfu, TimingIsAsDocumentedWhateverTheData) {
  Bench bench;
  RandomCases random(4);
  for (const Opcode opcode : opcodes_of(Unit::sfu, Feature::native)) {
    const auto [latency, interval] = documented_timing(opcode);
    const SfuRun run = bench.run_sfu(some_cases(random, opcode, 200));
    for (size_t i = 0; i < run.results.size(); ++i) {
      ASSERT_EQ(run.taken_at[i], static_cast<int>(i) * interval) << row_of(opcode).mnemonic;
      ASSERT_EQ(run.finished_at[i], run.taken_at[i] + latency) << row_of(opcode).mnemonic;
    }
  }
}

TEST(Sfu, ResetAbandonsWorkInFlight) {
  Bench bench;
  RandomCases random(5);
  for (const Opcode opcode : {div_s32, sqrt_f32, nlog2_f32, rint_f32}) {
    for (int cycles = 1; cycles < 30; ++cycles) {
      bench.interrupt_sfu(random.next(opcode, false), cycles);
      ASSERT_TRUE(unit_is_right(bench, some_cases(random, opcode, 2)));
    }
  }
}

}  // namespace
}  // namespace heddle::test
