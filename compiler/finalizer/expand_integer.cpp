// Integer and bit instructions.
#include <stdexcept>

#include "compiler/finalizer/expand.h"
#include "compiler/finalizer/integers.h"

namespace heddle::finalizer {
namespace {

using enum Opcode;
using hsail::Operation;

// `width` ones from bit `offset` up. Both count modulo the size of the result.
Words bit_mask(Integers& ints, size_t words, Operand offset, Operand width) {
  return ints.shift_left(ints.invert(ints.shift_left(Words(words, ~0U), width)), offset);
}

Words select_bits(Integers& ints, const Words& mask, const Words& ones, const Words& zeros) {
  const Words kept = ints.bitwise(and_b32, zeros, ints.invert(mask));
  return ints.bitwise(or_b32, kept, ints.bitwise(and_b32, ones, mask));
}

Words extract_bits(Builder& b, bool is_signed, const Words& x, Operand offset, Operand width) {
  Integers ints(b, is_signed);
  const Words shifted = ints.shift_right(x, offset);
  if (!is_signed) return ints.bitwise(and_b32, shifted, bit_mask(ints, x.size(), 0, width));
  const Operand unused = b.emit(sub_u32, 0, width);
  const Words field = ints.shift_right(ints.shift_left(shifted, unused), unused);
  const Operand has_bits = b.emit(and_b32, width, x.size() == 1 ? 31 : 63);
  return ints.select(has_bits, field, Words(x.size(), 0));
}

Words reverse_bits(Builder& b, const Words& x) {
  if (x.size() == 1) return {b.emit(bitrev_b32, x[0])};
  return {b.emit(bitrev_b32, x[1]), b.emit(bitrev_b32, x[0])};
}

Words count_bits(Builder& b, const hsail::Instruction& instruction, const Words& x) {
  Integers ints(b, is_signed(instruction.source_type));
  if (instruction.operation == Operation::lastbit) return {ints.leading_zeros(reverse_bits(b, x))};
  if (instruction.operation == Operation::firstbit) {
    return {ints.leading_zeros(ints.select(ints.is_negative(x), ints.invert(x), x))};
  }
  const Operand low = b.emit(popcount_b32, x[0]);
  return {x.size() == 1 ? low : b.emit(add_u32, low, b.emit(popcount_b32, x[1]))};
}

Words extreme(Builder& b, bool is_signed, bool least, const Words& x, const Words& y) {
  if (x.size() == 1) {
    const Opcode minimum = is_signed ? min_s32 : min_u32;
    const Opcode maximum = is_signed ? max_s32 : max_u32;
    return {b.emit(least ? minimum : maximum, x[0], y[0])};
  }
  Integers ints(b, is_signed);
  return ints.select(ints.less(x, y), least ? x : y, least ? y : x);
}

Words expand_bits(Builder& b, const hsail::Instruction& instruction, const Sources& s) {
  Integers ints(b, is_signed(instruction.type));
  const size_t words = words_of(instruction.type);
  switch (instruction.operation) {
    case Operation::shl:
      return ints.shift_left(s[0], s[1][0]);
    case Operation::shr:
      return ints.shift_right(s[0], s[1][0]);
    case Operation::and_:
      return ints.bitwise(and_b32, s[0], s[1]);
    case Operation::or_:
      return ints.bitwise(or_b32, s[0], s[1]);
    case Operation::xor_:
      return ints.bitwise(xor_b32, s[0], s[1]);
    case Operation::not_:
      if (instruction.type == hsail::Type::b1) return {b.emit(cmp_eq_b32, s[0][0], 0)};
      return ints.invert(s[0]);
    case Operation::popcount:
    case Operation::firstbit:
    case Operation::lastbit:
      return count_bits(b, instruction, s[0]);
    case Operation::bitextract:
      return extract_bits(b, is_signed(instruction.type), s[0], s[1][0], s[2][0]);
    case Operation::bitinsert: {
      const Words mask = bit_mask(ints, words, s[2][0], s[3][0]);
      return select_bits(ints, mask, ints.shift_left(s[1], s[2][0]), s[0]);
    }
    case Operation::bitmask:
      return bit_mask(ints, words, s[0][0], s[1][0]);
    case Operation::bitrev:
      return reverse_bits(b, s[0]);
    case Operation::bitselect:
      return select_bits(ints, s[0], s[1], s[2]);
    case Operation::bitalign:
    case Operation::bytealign: {
      const uint32_t unit = instruction.operation == Operation::bitalign ? 1 : 8;
      const Operand distance = b.emit(and_b32, b.emit(mul_u32, s[2][0], unit), 31);
      return {ints.shift_right({s[0][0], s[1][0]}, distance)[0]};
    }
    case Operation::pack: {
      const Operand is_high = b.emit(and_b32, s[2][0], 1);
      return ints.select(is_high, {s[0][0], s[1][0]}, {s[1][0], s[0][1]});
    }
    case Operation::cmov:
      return ints.select(s[0][0], s[1], s[2]);
    default:
      throw std::logic_error("no integer expansion for " + instruction.mnemonic);
  }
}

}  // namespace

// The 24-bit multiplies are defined only for factors that fit, so the 32-bit ones serve.
Words expand_integer(Builder& b, const hsail::Instruction& instruction, const Sources& s) {
  const bool has_sign = is_signed(instruction.type);
  Integers ints(b, has_sign);
  const size_t words = words_of(instruction.type);
  Integers unsigned_ints(b, false);
  switch (instruction.operation) {
    case Operation::abs:
      if (words == 1) return {b.emit(max_s32, s[0][0], b.emit(sub_u32, 0, s[0][0]))};
      return ints.negate_if(ints.is_negative(s[0]), s[0]);
    case Operation::neg:
      return ints.negate_if(1, s[0]);
    case Operation::add:
      return ints.add(s[0], s[1]);
    case Operation::sub:
      return ints.subtract(s[0], s[1]);
    case Operation::mul:
    case Operation::mul24:
      return ints.multiply(s[0], s[1]);
    case Operation::mad:
    case Operation::mad24:
      if (words == 1) return {b.emit(mad_u32, s[0][0], s[1][0], s[2][0])};
      return ints.add(ints.multiply(s[0], s[1]), s[2]);
    case Operation::mulhi:
    case Operation::mul24hi:
      return ints.multiply_high(s[0], s[1]);
    case Operation::mad24hi:
      return ints.add(ints.multiply_high(s[0], s[1]), s[2]);
    case Operation::div:
      return ints.divide(s[0], s[1]);
    case Operation::rem:
      return ints.remainder(s[0], s[1]);
    case Operation::min:
    case Operation::max:
      return extreme(b, has_sign, instruction.operation == Operation::min, s[0], s[1]);
    case Operation::sad: {
      const Words greater = extreme(b, false, false, s[0], s[1]);
      return ints.add(ints.subtract(greater, extreme(b, false, true, s[0], s[1])), s[2]);
    }
    case Operation::carry:
      return unsigned_ints.extend(unsigned_ints.less(ints.add(s[0], s[1]), s[1]), 32, words);
    case Operation::borrow:
      return unsigned_ints.extend(unsigned_ints.less(s[0], s[1]), 32, words);
    default:
      return expand_bits(b, instruction, s);
  }
}

}  // namespace heddle::finalizer
