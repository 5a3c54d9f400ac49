#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "gen/core/cells.h"
#include "isa/native_bounds.h"
#include "tests/rtl/bench.h"

namespace heddle::test {
namespace {

using enum Opcode;

uint32_t bits(double value) { return std::bit_cast<uint32_t>(static_cast<float>(value)); }

// In units of 2^-28.
int64_t curve_value(int curve, double t) {
  const std::array values = {std::sqrt(1 + t),      std::sqrt(2 + (2 * t)),
                             -2 / std::sqrt(1 + t), -2 / std::sqrt(2 + (2 * t)),
                             -2 / (1 + t),          -2 / std::exp2(t),
                             std::log2(1 + t),      std::sin(t * std::numbers::pi / 2)};
  return std::llround(std::ldexp(values.at(static_cast<size_t>(curve)), 28));
}

// A failure prints the line that the table should have.
TEST(Native, TableHoldsTheParabolasThroughEachSegment) {
  const auto file = std::ranges::find(cell_files(), "heddle_sfu_table.v", &EmbeddedFile::name);
  ASSERT_NE(file, cell_files().end());
  for (int row = 0; row < 512; ++row) {
    const auto at = [&](double d) { return curve_value(row / 64, (row % 64 + d) / 64); };
    const int64_t bend = (4 * at(0.5)) - (2 * at(0)) - (2 * at(1));
    const std::string line = fmt::format("rows[{}] = {{30'h{:08X}, 23'h{:06X}, 17'h{:05X}}};", row,
                                         at(0) & 0x3FFFFFFF, at(1) - at(0) + bend, bend);
    EXPECT_NE(file->text.find(line), std::string_view::npos) << line;
  }
}

TEST(Native, ExactWhereProgramsExpectIt) {
  Bench bench;
  const auto expect = [&](Opcode opcode, double x, double exact) {
    EXPECT_EQ(bench.run_sfu(std::array{Case{opcode, bits(x)}}).results[0], bits(exact))
        << row_of(opcode).mnemonic << " of " << x;
  };
  for (int n = -149; n <= 127; ++n) {
    const double power = std::ldexp(1, n);
    expect(nexp2_f32, n, power);
    expect(nlog2_f32, power, n);
    if (n >= -127) expect(nrcp_f32, -power, -1 / power);
    if (n % 2 == 0) expect(nsqrt_f32, power, std::ldexp(1, n / 2));
    if (n % 2 == 0) expect(nrsqrt_f32, power, std::ldexp(1, -n / 2));
  }
  for (const double turns : {0.0, 1.0, 1000.0}) {
    expect(nsinturn_f32, -turns, -0.0);
    expect(nsinturn_f32, turns + 0.25, 1);
    expect(nsinturn_f32, turns + 0.5, 0);
    expect(nsinturn_f32, turns + 0.75, -1);
    expect(ncosturn_f32, -turns, 1);
    expect(ncosturn_f32, turns + 0.25, 0);
    expect(ncosturn_f32, turns + 0.5, -1);
  }
}

// The least error that the value had before it was rounded to `result`.
double error_before_rounding(double truth, float result) {
  const float neighbour = std::nextafter(result, truth < result ? -INFINITY : INFINITY);
  return std::abs(truth - result) - (std::abs(double{neighbour} - result) / 2);
}

struct Sweep {
  Opcode opcode;
  std::vector<double> binades;  // Each covers from this number to its double.
};

// The long run takes every significand, and prints the figures of docs/internals/arithmetic.md.
TEST(Native, BoundsHoldAndAreTight) {
  const std::vector<Sweep> sweeps = {{nrcp_f32, {1}},
                                     {nrsqrt_f32, {1, 2}},
                                     {nsqrt_f32, {1, 2}},
                                     {nexp2_f32, {-0.5, -0.25, -0.125, 0.125, 0.25, 0.5, 1}},
                                     {nlog2_f32, {0.5, 1}},
                                     {nsinturn_f32, {0x1p-7, 0x1p-6, 0x1p-5, 0x1p-4, 0.125, 0.25}},
                                     {ncosturn_f32, {0x1p-7, 0x1p-6, 0x1p-5, 0x1p-4, 0.125, 0.25}}};
  const uint32_t step = long_run() ? 1 : 997;
  Bench bench;
  for (const auto& [opcode, binades] : sweeps) {
    const NativeBound bound = native_bound(opcode);
    double worst = 0;
    double worst_before_rounding = 0;
    for (const double binade : binades) {
      std::vector<Case> cases;
      for (uint32_t i = 0; i < 1U << 23; i += step) cases.push_back({opcode, bits(binade) + i});
      const std::vector<uint32_t> results = bench.run_sfu(cases).results;
      for (size_t i = 0; i < cases.size(); ++i) {
        ASSERT_TRUE(is_right(cases[i], results[i])) << describe(cases[i], results[i]);
        const double truth = native_true_value(opcode, std::bit_cast<float>(cases[i].a));
        const auto result = std::bit_cast<float>(results[i]);
        const double unit = bound.relative > 0 ? truth : 1;
        worst = std::max(worst, std::abs(truth - result) / unit);
        worst_before_rounding =
            std::max(worst_before_rounding, error_before_rounding(truth, result) / unit);
      }
    }
    EXPECT_GT(worst_before_rounding, 0.7 * (bound.relative + bound.absolute));
    if (!long_run()) continue;
    fmt::print("{}: error 2^{:.2f}; before rounding {:.3f} × 2^-24\n", row_of(opcode).mnemonic,
               std::log2(worst), std::ldexp(worst_before_rounding, 24));
  }
}

TEST(Native, CheckerRefusesWrongResults) {
  const std::vector<std::pair<Case, uint32_t>> wrong = {
      {{nrcp_f32, bits(3)}, bits(1.0 / 3) + 4},
      {{nrcp_f32, bits(-0.0)}, bits(INFINITY)},
      {{nrcp_f32, bits(INFINITY)}, 1},
      {{nrcp_f32, bits(0x1p127), 0, 0, true}, bits(0x1p-127)},
      {{nrcp_f32, bits(0x1p127)}, 0},
      {{nrsqrt_f32, bits(2)}, canonical_nan},
      {{nsqrt_f32, bits(-1)}, canonical_nan + 1},
      {{nsqrt_f32, bits(-0.0)}, 0},
      {{nsqrt_f32, 1, 0, 0, true}, bits(std::sqrt(0x1p-149))},
      {{nexp2_f32, bits(127)}, bits(INFINITY)},
      {{nlog2_f32, bits(1)}, bits(0x1p-28)},
      {{nsinturn_f32, bits(0.125)}, bits(std::sqrt(0.5) + 0x1p-21)},
      {{ncosturn_f32, 0}, bits(1) + 1},
  };
  for (const auto& [of, result] : wrong) EXPECT_FALSE(is_right(of, result)) << describe(of, result);
}

}  // namespace
}  // namespace heddle::test
