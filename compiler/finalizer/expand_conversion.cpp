// cmp and cvt: the instructions whose result has another type than their sources.
#include <bit>

#include "compiler/finalizer/expand.h"
#include "compiler/finalizer/integers.h"
#include "compiler/finalizer/soft_float.h"

namespace heddle::finalizer {
namespace {

using enum Opcode;
using hsail::Comparison;
using hsail::Rounding;
using hsail::Type;

constexpr uint32_t float_bits(float value) { return std::bit_cast<uint32_t>(value); }

Operand compare_floats(Builder& b, Comparison comparison, Operand x, Operand y) {
  // In the order of Comparison.
  static constexpr std::array opcodes{
      cmp_eq_f32,  cmp_ne_f32,  cmp_lt_f32,  cmp_le_f32,  cmp_lt_f32,  cmp_le_f32,  cmp_equ_f32,
      cmp_neu_f32, cmp_ltu_f32, cmp_leu_f32, cmp_ltu_f32, cmp_leu_f32, cmp_num_f32, cmp_nan_f32};
  const bool swapped = comparison == Comparison::gt || comparison == Comparison::ge ||
                       comparison == Comparison::gtu || comparison == Comparison::geu;
  return b.emit(opcodes[static_cast<size_t>(comparison)], swapped ? y : x, swapped ? x : y);
}

// The optimiser folds the negations into the comparisons.
Operand compare_integers(Builder& b, const hsail::Instruction& instruction, const Words& x,
                         const Words& y) {
  Integers ints(b, is_signed(instruction.source_type));
  switch (instruction.comparison) {
    case Comparison::eq:
      return ints.equal(x, y);
    case Comparison::ne:
      return b.emit(cmp_eq_b32, ints.equal(x, y), 0);
    case Comparison::lt:
      return ints.less(x, y);
    case Comparison::gt:
      return ints.less(y, x);
    case Comparison::le:
      return b.emit(cmp_eq_b32, ints.less(y, x), 0);
    default:
      return b.emit(cmp_eq_b32, ints.less(x, y), 0);
  }
}

// Moves the leading one to the top, converts the upper word with the lower one as a sticky bit,
// and scales the result back.
Operand float_from_64_bits(Builder& b, bool is_signed, const Words& x) {
  Integers ints(b, is_signed);
  const Operand negative = ints.is_negative(x);
  const Words magnitude = ints.negate_if(negative, x);
  const Operand distance = b.emit(min_u32, b.emit(firstbit_u32, magnitude[1]), 32);
  const Words normal = ints.shift_left(magnitude, distance);
  const Operand rounded =
      b.emit(cvt_f32_u32, b.emit(or_b32, normal[1], b.emit(cmp_ne_b32, normal[0], 0)));
  const Operand scale = b.emit(sub_u32, float_bits(0x1p32F), b.emit(shl_u32, distance, 23));
  return b.emit(mul_f32, rounded, b.emit(or_b32, scale, b.emit(shl_u32, negative, 31)));
}

// The opcodes for one rounding of a float to an integer.
struct Rounder {
  Opcode to_unsigned;
  Opcode to_signed;
  Opcode to_float;
};

Rounder rounder_for(Rounding rounding) {
  switch (rounding) {
    case Rounding::neari:
      return {cvt_neari_sat_u32_f32, cvt_neari_sat_s32_f32, rint_f32};
    case Rounding::upi:
      return {cvt_upi_sat_u32_f32, cvt_upi_sat_s32_f32, ceil_f32};
    case Rounding::downi:
      return {cvt_downi_sat_u32_f32, cvt_downi_sat_s32_f32, floor_f32};
    default:
      return {cvt_zeroi_sat_u32_f32, cvt_zeroi_sat_s32_f32, trunc_f32};
  }
}

// `whole` has no fraction, so every step is exact.
Words float_to_64_bits(Builder& b, bool is_signed, Operand whole) {
  Integers ints(b, is_signed);
  const Operand size = is_signed ? b.emit(and_b32, whole, ~sign_bit) : whole;
  const Operand high = b.emit(cvt_zeroi_sat_u32_f32, b.emit(mul_f32, size, float_bits(0x1p-32F)));
  const Operand rest = b.emit(fma_f32, b.emit(cvt_f32_u32, high), float_bits(-0x1p32F), size);
  const Words magnitude{b.emit(cvt_zeroi_sat_u32_f32, rest), high};
  const Operand negative = ints.is_negative({whole});
  const Operand overflows = b.emit(cmp_le_f32, float_bits(is_signed ? 0x1p63F : 0x1p64F), size);
  // The least signed number is one more than the greatest.
  const Words limit = ints.add({~0U, is_signed ? ~sign_bit : ~0U}, {negative, 0});
  return ints.select(overflows, limit, ints.negate_if(negative, magnitude));
}

Words float_to_integer(Builder& b, const hsail::Instruction& instruction, Operand x) {
  const Rounder rounder = rounder_for(instruction.rounding);
  const uint32_t bits = bits_of(instruction.type);
  const bool has_sign = is_signed(instruction.type);
  if (bits == 64) return float_to_64_bits(b, has_sign, b.emit(rounder.to_float, x));
  const Operand word = b.emit(has_sign ? rounder.to_signed : rounder.to_unsigned, x);
  if (bits == 32) return {word};
  if (!has_sign) return {b.emit(min_u32, word, (1U << bits) - 1)};
  const uint32_t greatest = (1U << (bits - 1)) - 1;
  return {b.emit(max_s32, b.emit(min_s32, word, greatest), ~greatest)};
}

// A source of any float type. A half becomes a float.
Number float_source(Builder& b, const hsail::Instruction& instruction, const Words& source) {
  const Type type = instruction.source_type;
  Number x = number_of(b, source);
  if (instruction.ftz) x = FloatFormat(b, type).flushed(x);
  return type == Type::f16 ? Number{half_to_float(x[0])} : x;
}

Operand compare_any_floats(Builder& b, const hsail::Instruction& instruction, Comparison comparison,
                           const Words& x, const Words& y) {
  if (instruction.source_type == Type::f32) return compare_floats(b, comparison, x[0], y[0]);
  const Number first = float_source(b, instruction, x);
  const Number second = float_source(b, instruction, y);
  if (first.size() == 2) return compare_softly({b, Type::f64}, comparison, first, second).operand();
  return compare_floats(b, comparison, first[0].operand(), second[0].operand());
}

// 1.0, -1 or 1 where `holds` is 1.
Words truth_as(Builder& b, Type type, Operand holds) {
  if (type == Type::b1) return {holds};
  Words truth = is_float(type) ? words_of(FloatFormat(b, type).one()) : Words(words_of(type), ~0U);
  for (Operand& word : truth) word = b.emit(mul_u32, holds, word);
  return truth;
}

Words convert_from_float(Builder& b, const hsail::Instruction& instruction, const Words& source) {
  const Type from = instruction.source_type;
  const Type to = instruction.type;
  if (to == Type::b1)
    return {compare_any_floats(b, instruction, Comparison::neu, source, Words(source.size(), 0))};
  if (from == Type::f32 && !is_float(to)) return float_to_integer(b, instruction, source[0]);
  Number x = float_source(b, instruction, source);
  const FloatFormat format(b, from == Type::f64 ? Type::f64 : Type::f32);
  if (!is_float(to)) {
    if (from == Type::f16) return float_to_integer(b, instruction, x[0].operand());
    if (instruction.rounding > Rounding::near && instruction.rounding != Rounding::zeroi) {
      x = whole_number(format, instruction.rounding, x);
    }
    return words_of(double_to_integer(x, bits_of(to), is_signed(to)));
  }
  const FloatFormat result(b, to);
  if (from == Type::f32 && to == Type::f16 && instruction.rounding <= Rounding::near) {
    x = {float_to_half(x[0])};
  } else if (from != Type::f16 || to != Type::f32) {
    x = convert_float(result, instruction.rounding, format, x);
  }
  return words_of(instruction.ftz ? result.flushed(x) : x);
}

// `x` has one word or two. No integer that a half can hold is rounded on its way to a float.
Words convert_to_float(Builder& b, const hsail::Instruction& instruction, const Words& x) {
  const bool has_sign = is_signed(instruction.source_type);
  if (instruction.type == Type::f64 || instruction.rounding > Rounding::near) {
    return words_of(
        integer_to_float({b, instruction.type}, instruction.rounding, has_sign, number_of(b, x)));
  }
  const Operand single = x.size() == 2 ? float_from_64_bits(b, has_sign, x)
                                       : b.emit(has_sign ? cvt_f32_s32 : cvt_f32_u32, x[0]);
  return {instruction.type == Type::f32 ? single : float_to_half({b, single}).operand()};
}

}  // namespace

Words expand_comparison(Builder& b, const hsail::Instruction& instruction, const Sources& sources) {
  return truth_as(
      b, instruction.type,
      is_float(instruction.source_type)
          ? compare_any_floats(b, instruction, instruction.comparison, sources[0], sources[1])
          : compare_integers(b, instruction, sources[0], sources[1]));
}

Words expand_conversion(Builder& b, const hsail::Instruction& instruction, const Words& source) {
  const Type from = instruction.source_type;
  const Type to = instruction.type;
  if (is_float(from)) return convert_from_float(b, instruction, source);
  if (from == Type::b1 && is_float(to)) return truth_as(b, to, source[0]);
  Integers ints(b, is_signed(from));
  const Words x = source.size() == 2 ? source : ints.extend(source[0], bits_of(from), 2);
  if (to == Type::b1) return {b.emit(cmp_ne_b32, source.size() == 2 ? ints.any_bit(x) : x[0], 0)};
  if (is_float(to)) return convert_to_float(b, instruction, source.size() == 2 ? x : Words{x[0]});
  return words_of(to) == 2 ? x : Integers(b, is_signed(to)).extend(x[0], bits_of(to), 1);
}

}  // namespace heddle::finalizer
