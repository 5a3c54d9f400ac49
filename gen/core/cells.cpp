#include "gen/core/cells.h"

namespace heddle {
namespace {

// The SP computes a × factor + addend. rtl/heddle_sp.v and heddle_sp_prepare.v read these bits.
namespace sp {
constexpr uint32_t floating = 1U << 0;
constexpr uint32_t is_signed = 1U << 1;
constexpr uint32_t high_half = 1U << 2;
constexpr uint32_t subtract = 1U << 3;
constexpr uint32_t times_b = 1U << 4;
constexpr uint32_t times_one = 1U << 5;
constexpr uint32_t shift_left = 1U << 6;
constexpr uint32_t shift_right = 1U << 7;
constexpr uint32_t plus_b = 1U << 8;
constexpr uint32_t plus_c = 1U << 9;
constexpr uint32_t b_and_a = 1U << 10;
constexpr uint32_t b_or_a = 2U << 10;
constexpr uint32_t b_xor_a = 3U << 10;
constexpr uint32_t move_if = 1U << 12;
constexpr uint32_t compare = 1U << 13;
constexpr uint32_t choose = 1U << 14;
constexpr uint32_t float_order = 1U << 15;
constexpr uint32_t less = 1U << 16;
constexpr uint32_t equal = 1U << 17;
constexpr uint32_t greater = 1U << 18;
constexpr uint32_t unordered = 1U << 19;
static_assert(unordered == 1U << (sp_control_bits - 1));
}  // namespace sp

// rtl/heddle_sfu_lane.v reads these bits.
namespace sfu {
constexpr uint32_t float_source = 1U << 0;
constexpr uint32_t float_result = 1U << 1;
constexpr uint32_t is_signed = 1U << 2;
constexpr uint32_t normalise = 1U << 3;
constexpr uint32_t iterate = 1U << 4;
constexpr uint32_t divide = 1U << 5;
constexpr uint32_t remainder = 1U << 6;
constexpr uint32_t root = 1U << 7;
constexpr uint32_t native = 1U << 8;
constexpr uint32_t falling = 1U << 9;
constexpr uint32_t exponential = 1U << 10;
constexpr uint32_t logarithm = 1U << 11;
constexpr uint32_t circular = 1U << 12;
constexpr uint32_t cosine = 1U << 13;
constexpr uint32_t round_nearest = 1U << 14;
constexpr uint32_t upward = 1U << 15;
constexpr uint32_t downward = 1U << 16;
constexpr uint32_t count_ones = 1U << 17;
constexpr uint32_t count_zeros = 1U << 18;
constexpr uint32_t reverse = 1U << 19;

constexpr uint32_t floats = float_source | float_result;

// A native function that interpolates one of the curves in rtl/heddle_sfu_table.v.
constexpr uint32_t curve(uint32_t number) { return floats | native | number << 20; }
static_assert(curve(7) >> (sfu_control_bits - 1) == 1);
}  // namespace sfu

}  // namespace

// clang-format off
uint32_t sp_control(Opcode opcode) {
  using namespace sp;
  using enum Opcode;
  switch (opcode) {
    case mov_b32:
    case clock_u32:
    case clockhi_u32: return times_one;
    case add_u32:     return times_one | plus_b;
    case sub_u32:     return times_one | plus_b | subtract;
    case mul_u32:     return times_b;
    case mad_u32:     return times_b | plus_c;
    case mulhi_u32:   return times_b | high_half;
    case mulhi_s32:   return times_b | high_half | is_signed;
    case min_u32:     return choose | less;
    case min_s32:     return choose | less | is_signed;
    case max_u32:     return choose | greater;
    case max_s32:     return choose | greater | is_signed;
    case and_b32:     return plus_b | b_and_a;
    case or_b32:      return plus_b | b_or_a;
    case xor_b32:     return plus_b | b_xor_a;
    case shl_u32:     return shift_left;
    case shr_u32:     return shift_right | high_half;
    case shr_s32:     return shift_right | high_half | is_signed;
    case cmov_b32:    return move_if;
    case cmp_eq_b32:  return compare | equal;
    case cmp_ne_b32:  return compare | less | greater;
    case cmp_lt_u32:  return compare | less;
    case cmp_le_u32:  return compare | less | equal;
    case cmp_lt_s32:  return compare | less | is_signed;
    case cmp_le_s32:  return compare | less | equal | is_signed;
    case add_f32:     return floating | times_one | plus_b;
    case sub_f32:     return floating | times_one | plus_b | subtract;
    case mul_f32:     return floating | times_b;
    case fma_f32:     return floating | times_b | plus_c;
    case min_f32:     return choose | float_order | less;
    case max_f32:     return choose | float_order | greater;
    case cmp_eq_f32:  return compare | float_order | equal;
    case cmp_ne_f32:  return compare | float_order | less | greater;
    case cmp_lt_f32:  return compare | float_order | less;
    case cmp_le_f32:  return compare | float_order | less | equal;
    case cmp_equ_f32: return compare | float_order | unordered | equal;
    case cmp_neu_f32: return compare | float_order | unordered | less | greater;
    case cmp_ltu_f32: return compare | float_order | unordered | less;
    case cmp_leu_f32: return compare | float_order | unordered | less | equal;
    case cmp_num_f32: return compare | float_order | less | equal | greater;
    case cmp_nan_f32: return compare | float_order | unordered;
    default:          return 0;
  }
}

uint32_t sfu_control(Opcode opcode) {
  using namespace sfu;
  using enum Opcode;
  switch (opcode) {
    case div_u32:               return iterate | divide;
    case div_s32:               return iterate | divide | is_signed;
    case rem_u32:               return iterate | divide | remainder;
    case rem_s32:               return iterate | divide | remainder | is_signed;
    case popcount_b32:          return count_ones;
    case firstbit_u32:          return count_zeros;
    case bitrev_b32:            return reverse;
    case div_f32:               return floats | normalise | iterate | divide;
    case sqrt_f32:              return floats | normalise | iterate | root;
    case cvt_f32_u32:           return float_result;
    case cvt_f32_s32:           return float_result | is_signed;
    case cvt_neari_sat_u32_f32: return float_source | round_nearest;
    case cvt_zeroi_sat_u32_f32: return float_source;
    case cvt_upi_sat_u32_f32:   return float_source | upward;
    case cvt_downi_sat_u32_f32: return float_source | downward;
    case cvt_neari_sat_s32_f32: return float_source | is_signed | round_nearest;
    case cvt_zeroi_sat_s32_f32: return float_source | is_signed;
    case cvt_upi_sat_s32_f32:   return float_source | is_signed | upward;
    case cvt_downi_sat_s32_f32: return float_source | is_signed | downward;
    case rint_f32:              return floats | round_nearest;
    case trunc_f32:             return floats;
    case ceil_f32:              return floats | upward;
    case floor_f32:             return floats | downward;
    case nsqrt_f32:             return curve(0) | normalise | root;
    case nrsqrt_f32:            return curve(2) | normalise | root | falling;
    case nrcp_f32:              return curve(4) | normalise | falling;
    case nexp2_f32:             return curve(5) | exponential | falling;
    case nlog2_f32:             return curve(6) | normalise | logarithm;
    case nsinturn_f32:          return curve(7) | circular;
    case ncosturn_f32:          return curve(7) | circular | cosine;
    default:                    return 0;
  }
}
// clang-format on

}  // namespace heddle
