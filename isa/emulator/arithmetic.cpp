#include "isa/emulator/arithmetic.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <type_traits>

#include "isa/native_bounds.h"

namespace heddle {
namespace {

using u32 = uint32_t;
using s32 = int32_t;

constexpr u32 sign_bit = 0x80000000;
constexpr u32 exponent_bits = 0x7F800000;

u32 flushed(u32 bits, bool ftz) {
  return ftz && (bits & exponent_bits) == 0 ? bits & sign_bit : bits;
}

// Applies a function of one to three `Source`s to each active lane. Only floats are flushed.
class Lanewise {
 public:
  Lanewise(bool ftz, const Operands& operands, LaneValues& results)
      : ftz_(ftz), operands_(operands), results_(results) {}

  template <typename Source, typename Function>
  void apply(Function function) const {
    for_each_lane(operands_.mask, [&](size_t lane) {
      const auto source = [&](size_t index) {
        const u32 bits = operands_.sources[index][lane];
        return std::bit_cast<Source>(std::is_same_v<Source, float> ? flushed(bits, ftz_) : bits);
      };
      if constexpr (std::is_invocable_v<Function, Source>) {
        results_[lane] = to_bits(function(source(0)));
      } else if constexpr (std::is_invocable_v<Function, Source, Source>) {
        results_[lane] = to_bits(function(source(0), source(1)));
      } else {
        results_[lane] = to_bits(function(source(0), source(1), source(2)));
      }
    });
  }

  void broadcast(uint64_t value) const {
    std::fill_n(results_.begin(), operands_.lanes, static_cast<u32>(value));
  }

 private:
  template <typename Result>
  [[nodiscard]] u32 to_bits(Result result) const {
    if constexpr (std::is_floating_point_v<Result>) {
      if (std::isnan(result)) return canonical_nan;
      return flushed(std::bit_cast<u32>(static_cast<float>(result)), ftz_);
    } else {
      return static_cast<u32>(result);
    }
  }

  bool ftz_;
  const Operands& operands_;
  LaneValues& results_;
};

float lesser(float a, float b) {
  return std::isnan(a) || b < a || (a == b && std::signbit(b)) ? b : a;
}

template <typename Integer>
Integer saturated(float whole) {
  using Limits = std::numeric_limits<Integer>;
  if (std::isnan(whole)) return 0;
  return static_cast<Integer>(std::clamp<double>(whole, Limits::min(), Limits::max()));
}

u32 reversed(u32 a) {
  u32 result = 0;
  for (int bit = 0; bit < 32; ++bit) result = (result << 1) | ((a >> bit) & 1);
  return result;
}

LaneMask ballot(const Operands& operands) {
  LaneMask votes = 0;
  for_each_lane(operands.mask, [&](size_t lane) {
    if (operands.sources[0][lane] != 0) votes |= lane_bit(lane);
  });
  return votes;
}

void permute(const Operands& operands, LaneValues& results) {
  for_each_lane(operands.mask, [&](size_t lane) {
    const size_t from = operands.sources[1][lane] % operands.lanes;
    results[lane] = (operands.mask & lane_bit(from)) != 0 ? operands.sources[0][from] : 0;
  });
}

}  // namespace

void compute(Opcode opcode, bool ftz, const Operands& operands, LaneValues& results) {
  const Lanewise lanes(ftz, operands, results);
  if (row_of(opcode).feature == Feature::native) {
    lanes.apply<float>([opcode](float a) { return native_true_value(opcode, a); });
    return;
  }
  // clang-format off
#define CASE1(name, T, value) case Opcode::name: return lanes.apply<T>([](T a) { return value; })
#define CASE2(name, T, value) case Opcode::name: return lanes.apply<T>([](T a, T b) { return value; })
#define CASE3(name, T, value) case Opcode::name: return lanes.apply<T>([](T a, T b, T c) { return value; })
  switch (opcode) {
    CASE1(mov_b32, u32, a);
    CASE2(add_u32, u32, a + b);
    CASE2(sub_u32, u32, a - b);
    CASE2(mul_u32, u32, a * b);
    CASE3(mad_u32, u32, a * b + c);
    CASE2(mulhi_u32, u32, (uint64_t{a} * b) >> 32);
    CASE2(mulhi_s32, s32, (int64_t{a} * b) >> 32);
    CASE2(min_u32, u32, std::min(a, b));
    CASE2(min_s32, s32, std::min(a, b));
    CASE2(max_u32, u32, std::max(a, b));
    CASE2(max_s32, s32, std::max(a, b));
    CASE2(and_b32, u32, a & b);
    CASE2(or_b32, u32, a | b);
    CASE2(xor_b32, u32, a ^ b);
    CASE2(shl_u32, u32, a << (b & 31));
    CASE2(shr_u32, u32, a >> (b & 31));
    CASE2(shr_s32, s32, a >> (b & 31));
    CASE3(cmov_b32, u32, a != 0 ? b : c);
    CASE2(cmp_eq_b32, u32, a == b);
    CASE2(cmp_ne_b32, u32, a != b);
    CASE2(cmp_lt_u32, u32, a < b);
    CASE2(cmp_le_u32, u32, a <= b);
    CASE2(cmp_lt_s32, s32, a < b);
    CASE2(cmp_le_s32, s32, a <= b);
    CASE2(add_f32, float, a + b);
    CASE2(sub_f32, float, a - b);
    CASE2(mul_f32, float, a * b);
    CASE3(fma_f32, float, std::fma(a, b, c));
    CASE2(min_f32, float, lesser(a, b));
    CASE2(max_f32, float, -lesser(-a, -b));
    CASE2(cmp_eq_f32, float, a == b);
    CASE2(cmp_ne_f32, float, std::islessgreater(a, b));
    CASE2(cmp_lt_f32, float, a < b);
    CASE2(cmp_le_f32, float, a <= b);
    CASE2(cmp_equ_f32, float, !std::islessgreater(a, b));
    CASE2(cmp_neu_f32, float, a != b);
    CASE2(cmp_ltu_f32, float, !(a >= b));
    CASE2(cmp_leu_f32, float, !(a > b));
    CASE2(cmp_num_f32, float, !std::isunordered(a, b));
    CASE2(cmp_nan_f32, float, std::isunordered(a, b));
    CASE2(div_u32, u32, b == 0 ? ~0U : a / b);
    CASE2(div_s32, s32, b == 0 ? -1 : int64_t{a} / b);
    CASE2(rem_u32, u32, b == 0 ? a : a % b);
    CASE2(rem_s32, s32, b == 0 ? a : int64_t{a} % b);
    CASE1(popcount_b32, u32, std::popcount(a));
    CASE1(firstbit_u32, u32, a == 0 ? -1 : std::countl_zero(a));
    CASE1(bitrev_b32, u32, reversed(a));
    CASE2(div_f32, float, a / b);
    CASE1(sqrt_f32, float, std::sqrt(a));
    CASE1(cvt_f32_u32, u32, static_cast<float>(a));
    CASE1(cvt_f32_s32, s32, static_cast<float>(a));
    CASE1(cvt_neari_sat_u32_f32, float, saturated<u32>(std::nearbyint(a)));
    CASE1(cvt_zeroi_sat_u32_f32, float, saturated<u32>(std::trunc(a)));
    CASE1(cvt_upi_sat_u32_f32, float, saturated<u32>(std::ceil(a)));
    CASE1(cvt_downi_sat_u32_f32, float, saturated<u32>(std::floor(a)));
    CASE1(cvt_neari_sat_s32_f32, float, saturated<s32>(std::nearbyint(a)));
    CASE1(cvt_zeroi_sat_s32_f32, float, saturated<s32>(std::trunc(a)));
    CASE1(cvt_upi_sat_s32_f32, float, saturated<s32>(std::ceil(a)));
    CASE1(cvt_downi_sat_s32_f32, float, saturated<s32>(std::floor(a)));
    CASE1(rint_f32, float, std::nearbyint(a));
    CASE1(trunc_f32, float, std::trunc(a));
    CASE1(ceil_f32, float, std::ceil(a));
    CASE1(floor_f32, float, std::floor(a));
    case Opcode::clock_u32: return lanes.broadcast(operands.clock);
    case Opcode::clockhi_u32: return lanes.broadcast(operands.clock >> 32);
    case Opcode::activelanepermute_b32: return permute(operands, results);
    case Opcode::activelanemask_b32: return lanes.broadcast(ballot(operands));
    case Opcode::activelanemaskhi_b32: return lanes.broadcast(ballot(operands) >> 32);
    default: throw std::logic_error("not an SP or SFU instruction");
  }
#undef CASE1
#undef CASE2
#undef CASE3
  // clang-format on
}

uint32_t compute(Opcode opcode, bool ftz, uint32_t a, uint32_t b, uint32_t c) {
  LaneValues results{};
  compute(opcode, ftz, {.sources = {&a, &b, &c}}, results);
  return results[0];
}

uint32_t extend_load(Opcode opcode, uint32_t bytes) {
  if (opcode == Opcode::ld_s8) return static_cast<u32>(static_cast<s32>(bytes << 24) >> 24);
  if (opcode == Opcode::ld_s16) return static_cast<u32>(static_cast<s32>(bytes << 16) >> 16);
  return bytes;
}

uint32_t atomic_result(Opcode opcode, uint32_t old, uint32_t b, uint32_t c) {
  const bool signed_less = static_cast<s32>(b) < static_cast<s32>(old);
  // clang-format off
  switch (opcode) {
    case Opcode::atomic_add_u32: return old + b;
    case Opcode::atomic_sub_u32: return old - b;
    case Opcode::atomic_and_b32: return old & b;
    case Opcode::atomic_or_b32: return old | b;
    case Opcode::atomic_xor_b32: return old ^ b;
    case Opcode::atomic_min_u32: return std::min(old, b);
    case Opcode::atomic_min_s32: return signed_less ? b : old;
    case Opcode::atomic_max_u32: return std::max(old, b);
    case Opcode::atomic_max_s32: return signed_less ? old : b;
    case Opcode::atomic_exch_b32: return b;
    case Opcode::atomic_wrapinc_u32: return old >= b ? 0 : old + 1;
    case Opcode::atomic_wrapdec_u32: return old == 0 || old > b ? b : old - 1;
    case Opcode::atomic_cas_b32: return old == b ? c : old;
    default: throw std::logic_error("not an atomic instruction");
  }
  // clang-format on
}

}  // namespace heddle
