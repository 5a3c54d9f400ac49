// Floating-point instructions. Those that only move or test bits use integer ops, which keep NaNs
// intact and need no floating-point hardware.
#include <algorithm>
#include <bit>
#include <numbers>
#include <stdexcept>
#include <utility>

#include "compiler/finalizer/expand.h"

namespace heddle::finalizer {
namespace {

using enum Opcode;
using hsail::Operation;

constexpr uint32_t infinity = 0x7F800000;
constexpr uint32_t least_normal = 0x00800000;
constexpr uint32_t greatest_below_one = 0x3F7FFFFF;
constexpr auto turns_per_radian = std::bit_cast<uint32_t>(std::numbers::inv_pi_v<float> / 2);

constexpr auto direct_opcodes = std::to_array<std::pair<Operation, Opcode>>({
    {Operation::add, add_f32},     {Operation::sub, sub_f32},       {Operation::mul, mul_f32},
    {Operation::div, div_f32},     {Operation::fma, fma_f32},       {Operation::mad, fma_f32},
    {Operation::nfma, fma_f32},    {Operation::min, min_f32},       {Operation::max, max_f32},
    {Operation::sqrt, sqrt_f32},   {Operation::ceil, ceil_f32},     {Operation::floor, floor_f32},
    {Operation::rint, rint_f32},   {Operation::trunc, trunc_f32},   {Operation::nrcp, nrcp_f32},
    {Operation::nsqrt, nsqrt_f32}, {Operation::nrsqrt, nrsqrt_f32}, {Operation::nexp2, nexp2_f32},
    {Operation::nlog2, nlog2_f32},
});

// x - floor(x), kept below 1. Zeros and infinities give a zero of their sign.
Operand fraction(Builder& b, Operand x) {
  const Operand difference = b.emit(sub_f32, x, b.emit(floor_f32, x));
  const Operand rounded_up = b.emit(cmp_lt_f32, greatest_below_one, difference);
  const Operand limited = b.emit(cmov_b32, rounded_up, greatest_below_one, difference);
  const Operand is_own_half = b.emit(cmp_eq_f32, x, b.emit(mul_f32, x, 0x3F000000));
  return b.emit(cmov_b32, is_own_half, b.emit(and_b32, x, sign_bit), limited);
}

}  // namespace

Words expand_float(Builder& b, const hsail::Instruction& instruction, const Sources& sources) {
  std::array<Operand, 3> s;
  std::ranges::transform(sources, s.begin(), [](const Words& words) { return words[0]; });
  for (const auto& [operation, opcode] : direct_opcodes) {
    if (operation == instruction.operation) return {b.emit(opcode, s[0], s[1], s[2])};
  }
  switch (instruction.operation) {
    case Operation::abs:
      return {b.emit(and_b32, s[0], ~sign_bit)};
    case Operation::neg:
      return {b.emit(xor_b32, s[0], sign_bit)};
    case Operation::copysign: {
      const Operand magnitude = b.emit(and_b32, s[0], ~sign_bit);
      return {b.emit(or_b32, magnitude, b.emit(and_b32, s[1], sign_bit))};
    }
    case Operation::fract:
      return {fraction(b, s[0])};
    case Operation::nsin:
      return {b.emit(nsinturn_f32, b.emit(mul_f32, s[0], turns_per_radian))};
    case Operation::ncos:
      return {b.emit(ncosturn_f32, b.emit(mul_f32, s[0], turns_per_radian))};
    default:
      throw std::logic_error("no float expansion for " + instruction.mnemonic);
  }
}

// The mask's bits are: signalling NaN, quiet NaN, then -∞, -normal, -subnormal, -0 and the same
// four backward for positive numbers.
Words expand_class(Builder& b, const Sources& sources) {
  const Operand x = sources[0][0];
  const Operand magnitude = b.emit(and_b32, x, ~sign_bit);
  Operand rank = 0;
  for (const uint32_t threshold : {1U, least_normal, infinity}) {
    rank = b.emit(add_u32, rank, b.emit(cmp_le_u32, threshold, magnitude));
  }
  const Operand if_negative = b.emit(sub_u32, 5, rank);
  const Operand if_positive = b.emit(add_u32, 6, rank);
  const Operand if_number = b.emit(cmov_b32, b.emit(shr_u32, x, 31), if_negative, if_positive);
  const Operand if_nan = b.emit(cmp_le_u32, canonical_nan, magnitude);
  const Operand bit = b.emit(cmov_b32, b.emit(cmp_lt_u32, infinity, magnitude), if_nan, if_number);
  return {b.emit(and_b32, b.emit(shr_u32, sources[1][0], bit), 1)};
}

}  // namespace heddle::finalizer
