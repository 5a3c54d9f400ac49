#include "compiler/finalizer/integers.h"

namespace heddle::finalizer {

using enum Opcode;

Words Integers::extend(Operand x, uint32_t bits, size_t words) {
  if (bits < 32) {
    x = signed_ ? b_.emit(shr_s32, b_.emit(shl_u32, x, 32 - bits), 32 - bits)
                : b_.emit(and_b32, x, (1U << bits) - 1);
  }
  if (words == 1) return {x};
  return {x, signed_ ? b_.emit(shr_s32, x, 31) : 0};
}

Words Integers::bitwise(Opcode opcode, const Words& x, const Words& y) {
  Words result;
  for (size_t word = 0; word < x.size(); ++word)
    result.push_back(b_.emit(opcode, x[word], y[word]));
  return result;
}

Words Integers::invert(const Words& x) { return bitwise(xor_b32, x, {~0U, ~0U}); }

Words Integers::select(Operand condition, const Words& if_true, const Words& if_false) {
  Words result;
  for (size_t word = 0; word < if_true.size(); ++word) {
    result.push_back(b_.emit(cmov_b32, condition, if_true[word], if_false[word]));
  }
  return result;
}

// The bits that cross between the words move in two steps, since a shift by 32 would be none.
Words Integers::shift_left(const Words& x, Operand distance) {
  const Operand low = b_.emit(shl_u32, x[0], distance);
  if (x.size() == 1) return {low};
  const Operand rest = b_.emit(xor_b32, distance, 31);
  const Operand crossing = b_.emit(shr_u32, b_.emit(shr_u32, x[0], 1), rest);
  const Operand high = b_.emit(or_b32, b_.emit(shl_u32, x[1], distance), crossing);
  return select(b_.emit(and_b32, distance, 32), {0, low}, {low, high});
}

Words Integers::shift_right(const Words& x, Operand distance) {
  const Operand high = b_.emit(signed_ ? shr_s32 : shr_u32, x.back(), distance);
  if (x.size() == 1) return {high};
  const Operand rest = b_.emit(xor_b32, distance, 31);
  const Operand crossing = b_.emit(shl_u32, b_.emit(shl_u32, x[1], 1), rest);
  const Operand low = b_.emit(or_b32, b_.emit(shr_u32, x[0], distance), crossing);
  const Words whole_word = extend(high, 32, 2);
  return select(b_.emit(and_b32, distance, 32), whole_word, {low, high});
}

Operand Integers::any_bit(const Words& x) {
  return x.size() == 1 ? x[0] : b_.emit(or_b32, x[0], x[1]);
}

Operand Integers::equal(const Words& x, const Words& y) {
  const Words halves = bitwise(cmp_eq_b32, x, y);
  return x.size() == 1 ? halves[0] : b_.emit(and_b32, halves[0], halves[1]);
}

Operand Integers::less(const Words& x, const Words& y) {
  const Operand high = b_.emit(signed_ ? cmp_lt_s32 : cmp_lt_u32, x.back(), y.back());
  if (x.size() == 1) return high;
  const Operand low = b_.emit(cmp_lt_u32, x[0], y[0]);
  return b_.emit(cmov_b32, b_.emit(cmp_eq_b32, x[1], y[1]), low, high);
}

Operand Integers::leading_zeros(const Words& x) {
  const Operand high = b_.emit(firstbit_u32, x.back());
  if (x.size() == 1) return high;
  // As an unsigned number, -1 loses to any count, and it survives the `or` that adds 32.
  return b_.emit(min_u32, high, b_.emit(or_b32, b_.emit(firstbit_u32, x[0]), 32));
}

Words Integers::add(const Words& x, const Words& y) {
  Words sum = bitwise(add_u32, x, y);
  if (x.size() == 2) sum[1] = b_.emit(add_u32, sum[1], b_.emit(cmp_lt_u32, sum[0], y[0]));
  return sum;
}

Words Integers::subtract(const Words& x, const Words& y) {
  Words difference = bitwise(sub_u32, x, y);
  if (x.size() == 2) {
    difference[1] = b_.emit(sub_u32, difference[1], b_.emit(cmp_lt_u32, x[0], y[0]));
  }
  return difference;
}

Words Integers::negate_if(Operand condition, const Words& x) {
  return select(condition, subtract(Words(x.size(), 0), x), x);
}

Operand Integers::is_negative(const Words& x) {
  return signed_ ? b_.emit(shr_u32, x.back(), 31) : 0;
}

Words Integers::multiply(const Words& x, const Words& y) {
  const Operand low = b_.emit(mul_u32, x[0], y[0]);
  if (x.size() == 1) return {low};
  const Operand carried = b_.emit(mulhi_u32, x[0], y[0]);
  return {low, b_.emit(mad_u32, x[1], y[0], b_.emit(mad_u32, x[0], y[1], carried))};
}

Words Integers::multiply_high(const Words& x, const Words& y) {
  if (x.size() == 1) return {b_.emit(signed_ ? mulhi_s32 : mulhi_u32, x[0], y[0])};
  const auto product_plus = [&](Operand a, Operand b, Operand addend) {
    return add({b_.emit(mul_u32, a, b), b_.emit(mulhi_u32, a, b)}, {addend, 0});
  };
  const Words first = product_plus(x[1], y[0], b_.emit(mulhi_u32, x[0], y[0]));
  const Words second = product_plus(x[0], y[1], first[0]);
  Words high = add(product_plus(x[1], y[1], first[1]), {second[1], 0});
  // Read as unsigned, a negative factor is too large by 2^64.
  high = subtract(high, select(is_negative(x), y, {0, 0}));
  return subtract(high, select(is_negative(y), x, {0, 0}));
}

Words Integers::divide(const Words& x, const Words& y) {
  if (x.size() == 1) return {b_.emit(signed_ ? div_s32 : div_u32, x[0], y[0])};
  const Words both = divide_magnitudes(x, y);
  return negate_if(is_negative(bitwise(xor_b32, x, y)), {both[0], both[1]});
}

Words Integers::remainder(const Words& x, const Words& y) {
  if (x.size() == 1) return {b_.emit(signed_ ? rem_s32 : rem_u32, x[0], y[0])};
  const Words both = divide_magnitudes(x, y);
  return negate_if(is_negative(x), {both[2], both[3]});
}

// The quotient's two words, then the remainder's. Most 64-bit divisions fit the 32-bit divider.
Words Integers::divide_magnitudes(const Words& x, const Words& y) {
  const Words dividend = negate_if(is_negative(x), x);
  const Words divisor = negate_if(is_negative(y), y);
  return b_.choose(
      b_.emit(or_b32, dividend[1], divisor[1]),
      [&] { return Integers(b_, false).divide_bit_by_bit(dividend, divisor); },
      [&] {
        return Words{b_.emit(div_u32, dividend[0], divisor[0]), 0,
                     b_.emit(rem_u32, dividend[0], divisor[0]), 0};
      });
}

// Restoring division: the dividend's bits leave the quotient's top as its own enter the bottom.
Words Integers::divide_bit_by_bit(const Words& x, const Words& y) {
  const Words quotient{b_.new_variable(), b_.new_variable()};
  const Words rest{b_.new_variable(), b_.new_variable()};
  const Operand position = b_.new_variable();
  b_.assign(position, leading_zeros({b_.emit(or_b32, x[0], 1), x[1]}));
  b_.assign(quotient, shift_left(x, position));
  b_.assign(rest, Words{0, 0});

  const BlockId loop = b_.new_block();
  const BlockId done = b_.new_block();
  b_.jump(loop);
  b_.enter(loop);
  const Operand next_bit = b_.emit(shr_u32, quotient[1], 31);
  const Words trial = bitwise(or_b32, shift_left(rest, 1), {next_bit, 0});
  const Operand too_small = less(trial, y);
  b_.assign(rest, select(too_small, trial, subtract(trial, y)));
  const Operand fits = b_.emit(xor_b32, too_small, 1);
  b_.assign(quotient, bitwise(or_b32, shift_left(quotient, 1), {fits, 0}));
  b_.assign(position, b_.emit(add_u32, position, 1));
  b_.branch(b_.emit(cmp_lt_u32, position, 64), loop, done);
  b_.enter(done);
  return {quotient[0], quotient[1], rest[0], rest[1]};
}

}  // namespace heddle::finalizer
