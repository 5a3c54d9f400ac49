// Operators that emit ops, so that a routine of integer instructions reads as its arithmetic.
#pragma once

#include <vector>

#include "compiler/finalizer/builder.h"

namespace heddle::finalizer {

// 32 bits. Comparisons are unsigned and give 0 or 1, and shifts count modulo 32. Of two operands,
// one may be a plain number.
class Word {
 public:
  Word(uint32_t constant = 0) : operand_(constant) {}  // NOLINT(google-explicit-constructor)
  Word(Builder& b, Operand operand) : b_(&b), operand_(operand) {}

  [[nodiscard]] Operand operand() const { return operand_; }
  [[nodiscard]] Builder& builder() const { return *b_; }
  [[nodiscard]] Word apply(Opcode opcode) const { return {*b_, b_->emit(opcode, operand_)}; }
  [[nodiscard]] Word apply(Opcode opcode, Word y) const {
    Builder& b = b_ != nullptr ? *b_ : *y.b_;
    return {b, b.emit(opcode, operand_, y.operand_)};
  }
  [[nodiscard]] Word apply(Opcode opcode, Word y, Word z) const {
    return {*b_, b_->emit(opcode, operand_, y.operand_, z.operand_)};
  }

  friend Word operator+(Word x, Word y) { return x.apply(Opcode::add_u32, y); }
  friend Word operator-(Word x, Word y) { return x.apply(Opcode::sub_u32, y); }
  friend Word operator*(Word x, Word y) { return x.apply(Opcode::mul_u32, y); }
  friend Word operator/(Word x, Word y) { return x.apply(Opcode::div_u32, y); }
  friend Word operator&(Word x, Word y) { return x.apply(Opcode::and_b32, y); }
  friend Word operator|(Word x, Word y) { return x.apply(Opcode::or_b32, y); }
  friend Word operator^(Word x, Word y) { return x.apply(Opcode::xor_b32, y); }
  friend Word operator<<(Word x, Word y) { return x.apply(Opcode::shl_u32, y); }
  friend Word operator>>(Word x, Word y) { return x.apply(Opcode::shr_u32, y); }
  friend Word operator==(Word x, Word y) { return x.apply(Opcode::cmp_eq_b32, y); }
  friend Word operator!=(Word x, Word y) { return x.apply(Opcode::cmp_ne_b32, y); }
  friend Word operator<(Word x, Word y) { return x.apply(Opcode::cmp_lt_u32, y); }
  friend Word operator>=(Word x, Word y) { return y.apply(Opcode::cmp_le_u32, x); }
  friend Word operator!(Word x) { return x == 0; }

 private:
  Builder* b_ = nullptr;
  Operand operand_;
};

inline Word pick(Word condition, Word x, Word y) { return condition.apply(Opcode::cmov_b32, x, y); }
inline Word high_product(Word x, Word y) { return x.apply(Opcode::mulhi_u32, y); }
inline Word lesser(Word x, Word y) { return x.apply(Opcode::min_u32, y); }
inline Word signed_greater(Word x, Word y) { return x.apply(Opcode::max_s32, y); }
inline Word signed_less(Word x, Word y) { return x.apply(Opcode::cmp_lt_s32, y); }

// An unsigned integer of one, two or four words, lowest first. Two operands have the same length,
// and so has the result.
using Number = std::vector<Word>;

Number number_of(Builder& b, const Words& words);
Number constant(Builder& b, uint64_t value, size_t words);
Words words_of(const Number& x);
inline uint32_t bits_in(const Number& x) { return static_cast<uint32_t>(32 * x.size()); }

Number sum(const Number& x, const Number& y, Word carry = 0);
Number difference(const Number& x, const Number& y);
Number negated_if(Word condition, const Number& x);  // `condition` is 0 or 1.
Number low_product(const Number& x, Word y);
Number full_product(const Number& x, const Number& y);  // Four words from two and two.
Number pick(Word condition, const Number& x, const Number& y);
Word any_bit(const Number& x);  // Not 0 if x is not 0.
Word is_below(const Number& x, const Number& y);
Word leading_zeros(const Number& x);  // x is not 0.

// The distance is less than the number's width.
Number shifted_left(const Number& x, Word distance);
Number shifted_right(const Number& x, Word distance);
// By any distance. If a 1 falls out, bit 0 is set, so that rounding still sees it.
Number jammed_right(const Number& x, Word distance);
// The upper words, with the same mark for the rest; or more words, with zeros below.
Number upper_words(const Number& x, size_t words);

// Branches to one of two functions that give numbers of the same length.
template <typename IfTrue, typename IfFalse>
Number branch(Word condition, IfTrue if_true, IfFalse if_false) {
  Builder& b = condition.builder();
  return number_of(b, b.choose(
                          condition.operand(), [&] { return words_of(if_true()); },
                          [&] { return words_of(if_false()); }));
}

}  // namespace heddle::finalizer
