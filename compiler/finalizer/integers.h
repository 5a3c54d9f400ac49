// Integer arithmetic on one or two words. The expansions are written for the general case; the
// optimiser trims them where an operand is constant or a half is unused.
#pragma once

#include "compiler/finalizer/builder.h"

namespace heddle::finalizer {

class Integers {
 public:
  Integers(Builder& builder, bool is_signed) : b_(builder), signed_(is_signed) {}

  // The low `bits` of a word, extended to `words` words.
  Words extend(Operand x, uint32_t bits, size_t words);
  Words bitwise(Opcode opcode, const Words& x, const Words& y);
  Words invert(const Words& x);
  Words select(Operand condition, const Words& if_true, const Words& if_false);
  Words shift_left(const Words& x, Operand distance);
  Words shift_right(const Words& x, Operand distance);

  Operand any_bit(const Words& x);  // Not 0 if x is not 0.
  Operand equal(const Words& x, const Words& y);
  Operand less(const Words& x, const Words& y);
  Operand leading_zeros(const Words& x);  // -1 for 0.

  Words add(const Words& x, const Words& y);
  Words subtract(const Words& x, const Words& y);
  Words negate_if(Operand condition, const Words& x);
  Operand is_negative(const Words& x);
  Words multiply(const Words& x, const Words& y);
  Words multiply_high(const Words& x, const Words& y);
  Words divide(const Words& x, const Words& y);
  Words remainder(const Words& x, const Words& y);

 private:
  Words divide_magnitudes(const Words& x, const Words& y);
  Words divide_bit_by_bit(const Words& x, const Words& y);

  Builder& b_;
  bool signed_;
};

}  // namespace heddle::finalizer
