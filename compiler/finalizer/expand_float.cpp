// Floating-point instructions. Those that only move or test bits use integer ops, which keep NaNs
// intact and need no floating-point hardware. Halves are computed as floats.
#include <algorithm>
#include <bit>
#include <numbers>
#include <stdexcept>

#include "compiler/finalizer/expand.h"
#include "compiler/finalizer/soft_double.h"
#include "compiler/finalizer/soft_float.h"
#include "compiler/finalizer/subroutines.h"
#include "compiler/finalizer/tuples.h"

namespace heddle::finalizer {
namespace {

using enum Opcode;
using hsail::Operation;
using hsail::Rounding;
using hsail::Type;

constexpr auto turns_per_radian = std::bit_cast<uint32_t>(std::numbers::inv_pi_v<float> / 2);

// clang-format off
constexpr auto direct_opcodes = std::to_array<std::pair<Operation, Opcode>>({
    {Operation::add, add_f32},     {Operation::sub, sub_f32},       {Operation::mul, mul_f32},
    {Operation::div, div_f32},     {Operation::fma, fma_f32},       {Operation::mad, fma_f32},
    {Operation::nfma, fma_f32},    {Operation::min, min_f32},       {Operation::max, max_f32},
    {Operation::sqrt, sqrt_f32},   {Operation::ceil, ceil_f32},     {Operation::floor, floor_f32},
    {Operation::rint, rint_f32},   {Operation::trunc, trunc_f32},   {Operation::nrcp, nrcp_f32},
    {Operation::nsqrt, nsqrt_f32}, {Operation::nrsqrt, nrsqrt_f32}, {Operation::nexp2, nexp2_f32},
    {Operation::nlog2, nlog2_f32},
});
// clang-format on

bool is_multiply_add(Operation operation) {
  return operation == Operation::fma || operation == Operation::mad || operation == Operation::nfma;
}

Word compute_float(Operation operation, const Number& in, const Target& target) {
  Builder& b = in[0].builder();
  Words s = words_of(in);
  s.resize(3);
  const auto* direct =
      std::ranges::find(direct_opcodes, operation, &std::pair<Operation, Opcode>::first);
  Opcode opcode = operation == Operation::nsin ? nsinturn_f32 : ncosturn_f32;
  if (direct != direct_opcodes.end()) {
    opcode = direct->second;
  } else {
    s[0] = b.emit(mul_f32, s[0], turns_per_radian);
  }
  if (row_of(opcode).feature == Feature::native && !target.native)
    return imitate_native(opcode, {b, s[0]});
  return {b, b.emit(opcode, s[0], s[1], s[2])};
}

// A float has enough bits that rounding twice does no harm, except in a multiply-add. There the
// product is exact, and an inexact sum is made odd, which keeps it off every tie between halves.
Word compute_half(Operation operation, Number in, const Target& target) {
  for (Word& word : in) word = half_to_float(word);
  if (!is_multiply_add(operation)) return float_to_half(compute_float(operation, in, target));
  const Word product = in[0].apply(mul_f32, in[1]);
  const Word total = product.apply(add_f32, in[2]);
  const Word addend = total.apply(sub_f32, product);
  const Word product_lost = product.apply(sub_f32, total.apply(sub_f32, addend));
  const Word error = product_lost.apply(add_f32, in[2].apply(sub_f32, addend));
  const Word truncated = total - ((total ^ error) >> 31);
  return float_to_half(pick(error.apply(cmp_ne_f32, 0), truncated | 1, total));
}

std::optional<Opcode> dp_opcode(Operation operation) {
  if (is_multiply_add(operation)) return fma_f64;
  if (operation == Operation::add) return add_f64;
  if (operation == Operation::sub) return sub_f64;
  if (operation == Operation::mul) return mul_f64;
  return std::nullopt;
}

class DoubleArithmetic {
 public:
  DoubleArithmetic(Builder& b, Subroutines& subroutines, bool has_unit)
      : b_(b), format_(b, Type::f64), subroutines_(subroutines), has_unit_(has_unit) {}

  Number compute(Operation operation, const std::vector<Number>& s) {
    if (const std::optional<Opcode> opcode = dp_opcode(operation); opcode && has_unit_) {
      std::vector<Words> sources;
      sources.reserve(s.size());
      for (const Number& x : s) sources.push_back(words_of(x));
      return number_of(b_, emit_on_doubles(b_, *opcode, sources));
    }
    if (is_multiply_add(operation)) return call("fma_f64", multiply_add_doubles, s[0], s[1], s[2]);
    switch (operation) {
      case Operation::add:
        return call("add_f64", add_doubles, s[0], s[1]);
      case Operation::sub:
        return compute(Operation::add, {s[0], format_.flipped_if(1, s[1])});
      case Operation::mul:
        return call("mul_f64", multiply_doubles, s[0], s[1]);
      case Operation::div:
        return call("div_f64", divide_doubles, s[0], s[1]);
      case Operation::sqrt:
      case Operation::nsqrt:
        return call("sqrt_f64", root_of_double, s[0]);
      case Operation::nrcp:
        return compute(Operation::div, {format_.one(), s[0]});
      case Operation::nrsqrt:
        return compute(Operation::nrcp, {compute(Operation::sqrt, s)});
      case Operation::min:
      case Operation::max:
        return extreme_softly(format_, operation == Operation::min, s[0], s[1]);
      case Operation::ceil:
        return whole_number(format_, Rounding::upi, s[0]);
      case Operation::floor:
        return whole_number(format_, Rounding::downi, s[0]);
      case Operation::rint:
        return whole_number(format_, Rounding::neari, s[0]);
      default:
        return whole_number(format_, Rounding::zeroi, s[0]);
    }
  }

 private:
  template <typename Routine, typename... Numbers>
  Number call(const std::string& name, Routine routine, const Numbers&... operands) {
    Words arguments;
    (std::ranges::copy(words_of(operands), back_inserter(arguments)), ...);
    const auto build = [&](Builder& b, const Words& inputs) {
      std::array<Number, sizeof...(operands)> in;
      for (size_t i = 0; i < in.size(); ++i)
        in[i] = number_of(b, {inputs[2 * i], inputs[2 * i + 1]});
      return words_of(std::apply(routine, in));
    };
    return number_of(b_, subroutines_.call(b_, name, arguments, build));
  }

  Builder& b_;
  FloatFormat format_;
  Subroutines& subroutines_;
  bool has_unit_;
};

}  // namespace

// Multiplying moves the exponent, and makes a subnormal half a normal float.
Word half_to_float(Word half) {
  const Word moved = (half & 0x7FFF) << 13;
  const Word scaled = moved.apply(mul_f32, std::bit_cast<uint32_t>(0x1p112F));
  const Word size = pick(moved >= 0x7C00 << 13, moved | 0x7F800000, scaled);
  return size | (half & 0x8000) << 16;
}

// Adding 1/2 leaves a small number's half in the low bits, rounded.
Word float_to_half(Word x) {
  constexpr auto one_half = std::bit_cast<uint32_t>(0.5F);
  const Word size = x & ~sign_bit;
  const Word rounded = (size + (size >> 13 & 1) + (0xFFFU - (112U << 23))) >> 13;
  const Word subnormal = size.apply(add_f32, one_half) - one_half;
  const Word finite = lesser(rounded, 0x7C00);
  const Word number = pick(size < std::bit_cast<uint32_t>(0x1p-14F), subnormal, finite);
  const Word with_sign = number | (x >> 16 & 0x8000);
  return pick(0x7F800000 < size, 0x7E00, with_sign);
}

Words expand_float(Builder& b, const hsail::Instruction& instruction, const Sources& sources,
                   const Target& target, Subroutines& subroutines) {
  const FloatFormat format(b, instruction.type);
  // The core flushes floats by itself.
  const auto flushed = [&](const Number& x) {
    return instruction.ftz && instruction.type != Type::f32 ? format.flushed(x) : x;
  };
  const auto compute = [&](Operation operation, const std::vector<Number>& in) -> Number {
    if (instruction.type == Type::f64)
      return DoubleArithmetic(b, subroutines, target.has(Feature::doubles)).compute(operation, in);
    Number words;
    for (const Number& x : in) words.push_back(x[0]);
    if (instruction.type == Type::f16) return {compute_half(operation, words, target)};
    return {compute_float(operation, words, target)};
  };
  std::vector<Number> s;
  for (const Words& source : sources) s.push_back(flushed(number_of(b, source)));
  switch (instruction.operation) {
    case Operation::abs:
      return words_of(format.magnitude(s[0]));
    case Operation::neg:
      return words_of(format.flipped_if(1, s[0]));
    case Operation::copysign: {
      Number size = format.magnitude(s[0]);
      size.back() = size.back() | (s[1].back() & format.flipped_if(1, format.zero()).back());
      return words_of(size);
    }
    case Operation::fract: {
      // x - floor(x), kept below 1. Zeros and infinities give a zero of their sign.
      const Number x = instruction.ftz ? format.flushed(s[0]) : s[0];
      const Number rest = compute(Operation::sub, {x, compute(Operation::floor, {x})});
      const Number below_one = difference(format.one(), format.of_bits(1));
      const Number limited = compute(Operation::min, {rest, below_one});
      const Number zero = format.flipped_if(format.is_negative(x), format.zero());
      const Number number = pick(pick(format.is_zero(x), 0, format.is_finite(x)), limited, zero);
      return words_of(pick(format.is_nan(x), format.nan(), number));
    }
    default:
      return words_of(flushed(compute(instruction.operation, s)));
  }
}

Words expand_class(Builder& b, const hsail::Instruction& instruction, const Sources& sources) {
  const Word place = class_of({b, instruction.source_type}, number_of(b, sources[0]));
  return {(Word(b, sources[1][0]) >> place & 1).operand()};
}

}  // namespace heddle::finalizer
