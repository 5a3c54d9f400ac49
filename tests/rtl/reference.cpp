#include "tests/rtl/reference.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <span>
#include <stdexcept>

#include "isa/native_bounds.h"

namespace heddle::test {
namespace {

using enum Opcode;

constexpr uint32_t sign_bit = 0x80000000;

uint32_t flush(uint32_t bits, bool ftz) {
  return ftz && (bits & 0x7F800000) == 0 ? bits & sign_bit : bits;
}
float as_float(uint32_t bits) { return std::bit_cast<float>(bits); }
uint32_t as_bits(float value) { return std::bit_cast<uint32_t>(value); }
int exponent_of(uint32_t bits) { return static_cast<int>(bits >> 23 & 0xFF); }

uint32_t reversed(uint32_t bits) {
  uint32_t mirror = 0;
  for (int i = 0; i < 32; ++i) mirror = mirror << 1 | (bits >> i & 1);
  return mirror;
}

template <typename Integer>
int64_t saturated(double whole) {
  using Limits = std::numeric_limits<Integer>;
  if (std::isnan(whole)) return 0;
  return static_cast<int64_t>(std::clamp<double>(whole, Limits::min(), Limits::max()));
}

float lesser(float x, float y) {
  if (x == y) return std::signbit(x) ? x : y;
  return x < y || std::isnan(y) ? x : y;
}

// clang-format off
int64_t integer_result(const Case& of) {
  const uint64_t a = of.a, b = of.b;
  const int64_t sa = static_cast<int32_t>(of.a), sb = static_cast<int32_t>(of.b);
  switch (of.opcode) {
    case mov_b32:      return of.a;
    case add_u32:      return sa + sb;
    case sub_u32:      return sa - sb;
    case mul_u32:      return sa * sb;
    case mad_u32:      return sa * sb + of.c;
    case mulhi_u32:    return static_cast<int64_t>(a * b >> 32);
    case mulhi_s32:    return sa * sb >> 32;
    case min_u32:      return std::min(of.a, of.b);
    case min_s32:      return std::min(sa, sb);
    case max_u32:      return std::max(of.a, of.b);
    case max_s32:      return std::max(sa, sb);
    case and_b32:      return sa & sb;
    case or_b32:       return sa | sb;
    case xor_b32:      return sa ^ sb;
    case shl_u32:      return of.a << b % 32;
    case shr_u32:      return of.a >> b % 32;
    case shr_s32:      return sa >> b % 32;
    case cmov_b32:     return a != 0 ? of.b : of.c;
    case cmp_eq_b32:   return a == b;
    case cmp_ne_b32:   return a != b;
    case cmp_lt_u32:   return a < b;
    case cmp_le_u32:   return a <= b;
    case cmp_lt_s32:   return sa < sb;
    case cmp_le_s32:   return sa <= sb;
    case div_u32:      return b == 0 ? ~0U : of.a / of.b;
    case div_s32:      return b == 0 ? -1 : sa / sb;
    case rem_u32:      return b == 0 ? of.a : of.a % of.b;
    case rem_s32:      return b == 0 ? sa : sa % sb;
    case popcount_b32: return std::popcount(a);
    case firstbit_u32: return a == 0 ? -1 : std::countl_zero(of.a);
    case bitrev_b32:   return reversed(of.a);
    default:           throw std::logic_error("no reference for this opcode");
  }
}

int64_t float_result(const Case& of) {
  const float a = as_float(flush(of.a, of.ftz)), b = as_float(flush(of.b, of.ftz));
  const auto number = [&](float x) {
    return std::isnan(x) ? canonical_nan : flush(as_bits(x), of.ftz);
  };
  switch (of.opcode) {
    case add_f32:               return number(a + b);
    case sub_f32:               return number(a - b);
    case mul_f32:               return number(a * b);
    case fma_f32:               return number(std::fma(a, b, as_float(flush(of.c, of.ftz))));
    case min_f32:               return number(lesser(a, b));
    case max_f32:               return number(-lesser(-a, -b));
    case cmp_eq_f32:            return a == b;
    case cmp_ne_f32:            return std::islessgreater(a, b);
    case cmp_lt_f32:            return a < b;
    case cmp_le_f32:            return a <= b;
    case cmp_equ_f32:           return !std::islessgreater(a, b);
    case cmp_neu_f32:           return a != b;
    case cmp_ltu_f32:           return !(a >= b);
    case cmp_leu_f32:           return !(a > b);
    case cmp_num_f32:           return !std::isunordered(a, b);
    case cmp_nan_f32:           return std::isunordered(a, b);
    case div_f32:               return number(a / b);
    case sqrt_f32:              return number(std::sqrt(a));
    case cvt_f32_u32:           return number(static_cast<float>(of.a));
    case cvt_f32_s32:           return number(static_cast<float>(static_cast<int32_t>(of.a)));
    case cvt_neari_sat_u32_f32: return saturated<uint32_t>(std::nearbyint(a));
    case cvt_zeroi_sat_u32_f32: return saturated<uint32_t>(std::trunc(a));
    case cvt_upi_sat_u32_f32:   return saturated<uint32_t>(std::ceil(a));
    case cvt_downi_sat_u32_f32: return saturated<uint32_t>(std::floor(a));
    case cvt_neari_sat_s32_f32: return saturated<int32_t>(std::nearbyint(a));
    case cvt_zeroi_sat_s32_f32: return saturated<int32_t>(std::trunc(a));
    case cvt_upi_sat_s32_f32:   return saturated<int32_t>(std::ceil(a));
    case cvt_downi_sat_s32_f32: return saturated<int32_t>(std::floor(a));
    case rint_f32:              return number(std::nearbyint(a));
    case trunc_f32:             return number(std::trunc(a));
    case ceil_f32:              return number(std::ceil(a));
    case floor_f32:             return number(std::floor(a));
    default:                    throw std::logic_error("no reference for this opcode");
  }
}
// clang-format on

// Each is also tried with its top bit set.
constexpr auto notable_integers =
    std::to_array<uint32_t>({0, 1, 2, 3, 31, 32, 33, 0xFFFF, 0x1FFFF, 0x20000, 0x1000001, 0x1000003,
                             0x55555555, 0x7FFFFF80, 0x7FFFFFC0, 0x7FFFFFFE, 0x7FFFFFFF});
constexpr auto notable_floats = std::to_array<uint32_t>(
    {0, 1, 0x007FFFFF, 0x00800000, 0x33800000, 0x3F000000, 0x3F7FFFFF, 0x3F800000, 0x3F800001,
     0x3FC00000, 0x7F7FFFFF, 0x7F800000, 0x7F800001,
     // Only for fewer than three sources: ties, and the ends of the integers' and exp2's ranges.
     0x7FFFFFFF, 3, 0x00400000, 0x00800001, 0x3E800000, 0x3EFFFFFF, 0x3F000001, 0x40200000,
     0x42FFFFFF, 0x43000000, 0x43150000, 0x43160000, 0x437FFFFF, 0x43800000, 0x4AFFFFFF, 0x4B000001,
     0x4EFFFFFF, 0x4F000000, 0x4F000001, 0x4F7FFFFF, 0x4F800000, 0x7F000000});
constexpr size_t notable_floats_for_fma = 13;

bool reads_floats(Opcode opcode) {
  return row_of(opcode).feature != Feature::none && opcode != cvt_f32_u32 && opcode != cvt_f32_s32;
}

}  // namespace

uint32_t expected_result(const Case& of) {
  const bool integer = row_of(of.opcode).feature == Feature::none;
  return static_cast<uint32_t>(integer ? integer_result(of) : float_result(of));
}

bool is_right(const Case& of, uint32_t result) {
  if (row_of(of.opcode).feature != Feature::native) return result == expected_result(of);
  return native_result_allowed(of.opcode, of.a, result, of.ftz);
}

std::string describe(const Case& of, uint32_t result) {
  const InstructionRow& row = row_of(of.opcode);
  const uint32_t expected =
      row.feature == Feature::native
          ? as_bits(static_cast<float>(native_true_value(of.opcode, as_float(flush(of.a, of.ftz)))))
          : expected_result(of);
  return fmt::format("{}{} {:08X} {:08X} {:08X} gave {:08X}, not {:08X}", row.mnemonic,
                     of.ftz ? " ftz" : "", of.a, of.b, of.c, result, expected);
}

std::vector<Opcode> opcodes_of(Unit unit, Feature most) {
  std::vector<Opcode> opcodes;
  for (const InstructionRow& row : instruction_table) {
    const bool in_core = row.mnemonic.starts_with("clock") || row.crosses_lanes;
    if (row.unit == unit && row.feature <= most && !in_core) opcodes.push_back(row.opcode);
  }
  return opcodes;
}

std::vector<Case> directed_cases(Opcode opcode, bool ftz) {
  const int sources = row_of(opcode).sources();
  std::span<const uint32_t> notable = notable_integers;
  if (reads_floats(opcode)) notable = notable_floats;
  if (opcode == fma_f32) notable = notable.first(notable_floats_for_fma);

  std::vector<uint32_t> values;
  for (const uint32_t value : notable) values.insert(values.end(), {value, value | sign_bit});
  const std::vector<uint32_t> garbage = {0xFFC12345};

  std::vector<Case> cases;
  for (const uint32_t a : values) {
    for (const uint32_t b : sources > 1 ? values : garbage) {
      for (const uint32_t c : sources > 2 ? values : garbage)
        cases.push_back({opcode, a, b, c, ftz});
    }
  }
  return cases;
}

bool long_run() { return std::getenv("HEDDLE_LONG_TESTS") != nullptr; }

// Long runs of equal bits make ties, long carries and deep cancellation common.
uint32_t RandomCases::pattern() {
  uint32_t bits = any();
  switch (below(5)) {
    case 0:
      return bits;
    case 1:
      bits >>= below(32);
      break;
    case 2:
      bits <<= below(32);
      break;
    case 3:
      bits = (1U << below(32)) | (1U << below(32));
      break;
    default:
      bits = (1U << below(32)) - (1U << below(32));
  }
  return below(3) == 0 ? ~bits : bits;
}

uint32_t RandomCases::float_near(int exponent, uint32_t spread) {
  exponent += static_cast<int>(below((2 * spread) + 1)) - static_cast<int>(spread);
  const auto field = static_cast<uint32_t>(std::clamp(exponent, 0, 255));
  return (any() & sign_bit) | field << 23 | (pattern() & 0x7FFFFF);
}

uint32_t RandomCases::any_float() {
  switch (below(8)) {
    case 0:
      return notable_floats[below(notable_floats.size())] | (any() & sign_bit);
    case 1:
      return float_near(0, 3);
    case 2:
    case 3:
      return float_near(127, 128);
    case 4:
      return float_near(127, 8);
    default:
      return float_near(127, 36);
  }
}

// Independent floats seldom overlap, cancel, or give results at the ends of the range.
void RandomCases::relate_floats(Case& of) {
  const int a_exponent = exponent_of(of.a);
  const int aim = std::array{-12, 1, 254}[below(3)];
  const bool product = of.opcode == mul_f32 || of.opcode == fma_f32;
  if (below(2) == 0) {
    if (product) {
      of.b = float_near(aim + 127 - a_exponent, 14);
    } else if (of.opcode == div_f32) {
      of.b = float_near(a_exponent + 127 - aim, 14);
    } else {
      of.b = below(2) == 0 ? float_near(a_exponent, 28) : of.a ^ (pattern() & 0x80FFFFFF);
    }
  }
  const uint32_t rounded = as_bits(as_float(of.a) * as_float(of.b));
  if (below(2) == 0) {
    of.c = float_near(exponent_of(rounded), 52);
  } else if (below(2) == 0) {
    of.c = (rounded ^ sign_bit) + (below(2) == 0 ? below(5) - 2 : pattern() >> 8);
  }
}

// A quotient or root is hardest to round when it lies almost halfway between two floats.
void RandomCases::aim_at_a_tie(Case& of) {
  const float near = as_float(float_near(127, 60));
  const double halfway = (double{near} + std::nextafter(near, 0.0F)) / 2;
  of.a = as_bits(static_cast<float>(halfway * (of.opcode == div_f32 ? as_float(of.b) : halfway)));
}

Case RandomCases::next(Opcode opcode, bool ftz) {
  if (!reads_floats(opcode)) return {opcode, pattern(), pattern(), pattern(), ftz};
  Case made = {opcode, any_float(), any_float(), any_float(), ftz};
  relate_floats(made);
  if ((opcode == div_f32 || opcode == sqrt_f32) && below(4) == 0) aim_at_a_tie(made);
  return made;
}

}  // namespace heddle::test
