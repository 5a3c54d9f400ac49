// Every floating-point instruction against MPFR, which shares nothing with the host's FPU or with
// the emulator. HEDDLE_LONG_TESTS makes it 100 million cases.
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <mpfr.h>

#include <algorithm>

#include "isa/native_bounds.h"
#include "tests/rtl/bench.h"

namespace heddle::test {
namespace {

using enum Opcode;

uint32_t flushed(uint32_t bits, bool ftz) {
  return ftz && (bits & 0x7F800000) == 0 ? bits & 0x80000000 : bits;
}

class Mpfr : public testing::Test {
 protected:
  Mpfr() {
    mpfr_inits2(24, a_, b_, c_, single_, nullptr);
    mpfr_init2(precise_, 53);
  }
  ~Mpfr() override { mpfr_clears(a_, b_, c_, single_, precise_, nullptr); }

  // A native function is held to its bound around the host's value, and that value to MPFR's.
  bool agrees(const Case& of, uint32_t result) {
    const bool is_native = row_of(of.opcode).feature == Feature::native;
    // MPFR's significands lie in [0.5, 1), so its exponents are one more than IEEE 754's.
    mpfr_set_emin(is_native ? -1073 : -148);
    mpfr_set_emax(is_native ? 1024 : 128);
    for (const auto& [number, bits] : {std::pair{a_, of.a}, {b_, of.b}, {c_, of.c}})
      mpfr_set_flt(number, std::bit_cast<float>(flushed(bits, of.ftz)), MPFR_RNDN);
    if (!is_native) return result == exact(of);

    const double truth = native(of.opcode);
    const double host = native_true_value(of.opcode, mpfr_get_d(a_, MPFR_RNDN));
    const double tolerance = 0x1p-48 * std::abs(truth) + (of.opcode == ncosturn_f32 ? 0x1p-48 : 0) +
                             std::numeric_limits<double>::min();
    const bool same = host == truth || (std::isnan(host) && std::isnan(truth));
    return (same || (std::isfinite(truth) && std::abs(host - truth) <= tolerance)) &&
           is_right(of, result);
  }

 private:
  // `inexact` says which way `single_` was rounded, so that a subnormal is not rounded twice.
  uint32_t packed(int inexact, bool ftz) {
    mpfr_subnormalize(single_, inexact, MPFR_RNDN);
    if (mpfr_nan_p(single_) != 0) return canonical_nan;
    return flushed(std::bit_cast<uint32_t>(mpfr_get_flt(single_, MPFR_RNDN)), ftz);
  }

  // MPFR gives 0 for a NaN, and clamps to 64 bits.
  template <typename Integer>
  uint32_t whole(mpfr_rnd_t rounding) {
    using Limits = std::numeric_limits<Integer>;
    return static_cast<uint32_t>(
        std::clamp<int64_t>(mpfr_get_si(a_, rounding), Limits::min(), Limits::max()));
  }

  // clang-format off
  uint32_t exact(const Case& of) {
    const auto number = [&](int inexact) { return packed(inexact, of.ftz); };
    const bool unordered = mpfr_unordered_p(a_, b_) != 0;
    switch (of.opcode) {
      case add_f32:               return number(mpfr_add(single_, a_, b_, MPFR_RNDN));
      case sub_f32:               return number(mpfr_sub(single_, a_, b_, MPFR_RNDN));
      case mul_f32:               return number(mpfr_mul(single_, a_, b_, MPFR_RNDN));
      case fma_f32:               return number(mpfr_fma(single_, a_, b_, c_, MPFR_RNDN));
      case div_f32:               return number(mpfr_div(single_, a_, b_, MPFR_RNDN));
      case sqrt_f32:              return number(mpfr_sqrt(single_, a_, MPFR_RNDN));
      case min_f32:               return number(mpfr_min(single_, a_, b_, MPFR_RNDN));
      case max_f32:               return number(mpfr_max(single_, a_, b_, MPFR_RNDN));
      case rint_f32:              return number(mpfr_rint_roundeven(single_, a_, MPFR_RNDN));
      case trunc_f32:             return number(mpfr_rint_trunc(single_, a_, MPFR_RNDN));
      case ceil_f32:              return number(mpfr_rint_ceil(single_, a_, MPFR_RNDN));
      case floor_f32:             return number(mpfr_rint_floor(single_, a_, MPFR_RNDN));
      case cvt_f32_u32:           return number(mpfr_set_ui(single_, of.a, MPFR_RNDN));
      case cvt_f32_s32:           return number(mpfr_set_si(single_, static_cast<int32_t>(of.a), MPFR_RNDN));
      case cvt_neari_sat_u32_f32: return whole<uint32_t>(MPFR_RNDN);
      case cvt_zeroi_sat_u32_f32: return whole<uint32_t>(MPFR_RNDZ);
      case cvt_upi_sat_u32_f32:   return whole<uint32_t>(MPFR_RNDU);
      case cvt_downi_sat_u32_f32: return whole<uint32_t>(MPFR_RNDD);
      case cvt_neari_sat_s32_f32: return whole<int32_t>(MPFR_RNDN);
      case cvt_zeroi_sat_s32_f32: return whole<int32_t>(MPFR_RNDZ);
      case cvt_upi_sat_s32_f32:   return whole<int32_t>(MPFR_RNDU);
      case cvt_downi_sat_s32_f32: return whole<int32_t>(MPFR_RNDD);
      case cmp_eq_f32:            return mpfr_equal_p(a_, b_) != 0;
      case cmp_ne_f32:            return mpfr_lessgreater_p(a_, b_) != 0;
      case cmp_lt_f32:            return mpfr_less_p(a_, b_) != 0;
      case cmp_le_f32:            return mpfr_lessequal_p(a_, b_) != 0;
      case cmp_equ_f32:           return unordered || mpfr_equal_p(a_, b_) != 0;
      case cmp_neu_f32:           return unordered || mpfr_lessgreater_p(a_, b_) != 0;
      case cmp_ltu_f32:           return unordered || mpfr_less_p(a_, b_) != 0;
      case cmp_leu_f32:           return unordered || mpfr_lessequal_p(a_, b_) != 0;
      case cmp_num_f32:           return !unordered;
      case cmp_nan_f32:           return unordered;
      default:                    throw std::logic_error("no MPFR reference for this opcode");
    }
  }

  double native(Opcode opcode) {
    switch (opcode) {
      case nrcp_f32:     mpfr_ui_div(precise_, 1, a_, MPFR_RNDN); break;
      case nsqrt_f32:    mpfr_sqrt(precise_, a_, MPFR_RNDN); break;
      case nexp2_f32:    mpfr_exp2(precise_, a_, MPFR_RNDN); break;
      case nlog2_f32:    mpfr_log2(precise_, a_, MPFR_RNDN); break;
      case nsinturn_f32: mpfr_sinu(precise_, a_, 1, MPFR_RNDN); break;
      case ncosturn_f32: mpfr_cosu(precise_, a_, 1, MPFR_RNDN); break;
      // mpfr_rec_sqrt would take -0 to +∞, and IEEE 754 takes it to -∞.
      case nrsqrt_f32:   mpfr_sqrt(precise_, a_, MPFR_RNDN);
                         mpfr_ui_div(precise_, 1, precise_, MPFR_RNDN); break;
      default:           throw std::logic_error("no MPFR reference for this opcode");
    }
    return mpfr_get_d(precise_, MPFR_RNDN);
  }
  // clang-format on

  mpfr_t a_, b_, c_, single_, precise_;
};

// Of each hundred random cases.
int share_of(Opcode opcode) {
  if (opcode == fma_f32) return 31;
  if (opcode == add_f32 || opcode == sub_f32 || opcode == mul_f32) return 10;
  return opcode == div_f32 ? 4 : opcode == sqrt_f32 ? 2 : 1;
}

TEST_F(Mpfr, EveryFloatInstructionAgrees) {
  Bench bench;
  RandomCases random(7);
  size_t directed = 0;
  size_t total = 0;
  const auto first_wrong = [&](const std::vector<Case>& cases) -> std::string {
    const std::vector<uint32_t> results = bench.run(cases);
    total += cases.size();
    for (size_t i = 0; i < cases.size(); ++i) {
      if (!agrees(cases[i], results[i])) return describe(cases[i], results[i]);
    }
    return "";
  };
  for (const Unit unit : {Unit::sp, Unit::sfu}) {
    for (const Opcode opcode : opcodes_of(unit, Feature::native)) {
      if (row_of(opcode).feature == Feature::none) continue;
      for (const bool ftz : {false, true}) {
        const std::vector<Case> cases = directed_cases(opcode, ftz);
        directed += cases.size();
        ASSERT_EQ(first_wrong(cases), "");
      }
      for (int batch = 0; batch < share_of(opcode) * (long_run() ? 1000 : 4); ++batch) {
        std::vector<Case> cases(1000);
        for (Case& each : cases) each = random.next(opcode, batch % 4 == 3);
        ASSERT_EQ(first_wrong(cases), "");
      }
    }
  }
  fmt::print("{} directed and {} random cases agree with MPFR {}\n", directed, total - directed,
             mpfr_get_version());
}

TEST_F(Mpfr, RefusesAResultThatIsOffByOne) {
  const std::vector<std::pair<Case, uint32_t>> answers = {
      {{add_f32, 0x41000001, 0xBF800004}, 0x40E00001},
      // Rounding to 24 bits first would make this a tie, which goes down to the even 0x00400000.
      {{fma_f32, 0x1A000001, 0x19FFFFFF, 0x00400000}, 0x00400001},
      {{cvt_neari_sat_s32_f32, 0x40200000}, 2}};
  for (const auto& [of, answer] : answers) {
    EXPECT_TRUE(agrees(of, answer)) << describe(of, answer);
    EXPECT_FALSE(agrees(of, answer - 1) || agrees(of, answer + 1)) << describe(of, answer);
  }
}

}  // namespace
}  // namespace heddle::test
