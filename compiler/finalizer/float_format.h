// IEEE 754 numbers of 16, 32 and 64 bits, taken apart and put together by integer instructions.
#pragma once

#include "compiler/finalizer/numbers.h"
#include "compiler/hsail/module.h"

namespace heddle::finalizer {

// A finite number: significand × 2^(exponent - bias), where the significand's point follows its
// second highest bit. That bit is set unless the number is 0.
struct Parts {
  Word negative;  // 0 or 1.
  Word exponent;  // Signed, and of any size.
  Number significand;
};

class FloatFormat {
 public:
  FloatFormat(Builder& b, hsail::Type type);

  [[nodiscard]] size_t words() const { return bits_ == 64 ? 2 : 1; }
  [[nodiscard]] uint32_t fraction_bits() const { return fraction_bits_; }
  [[nodiscard]] uint32_t bias() const { return top_exponent() / 2; }
  [[nodiscard]] uint32_t top_exponent() const { return (1U << (bits_ - 1 - fraction_bits_)) - 1; }

  [[nodiscard]] Number of_bits(uint64_t bits) const { return constant(b_, bits, words()); }
  [[nodiscard]] Number zero() const { return of_bits(0); }
  [[nodiscard]] Number one() const { return of_bits(uint64_t{bias()} << fraction_bits_); }
  [[nodiscard]] Number least_normal() const { return of_bits(uint64_t{1} << fraction_bits_); }
  [[nodiscard]] Number infinity() const {
    return of_bits(uint64_t{top_exponent()} << fraction_bits_);
  }
  [[nodiscard]] Number nan() const {
    return of_bits(uint64_t{2 * top_exponent() + 1} << (fraction_bits_ - 1));
  }

  [[nodiscard]] Word is_negative(const Number& x) const;
  [[nodiscard]] Number magnitude(Number x) const;
  [[nodiscard]] Number flipped_if(Word negative, Number x) const;
  [[nodiscard]] Word exponent(const Number& x) const;
  [[nodiscard]] Word is_zero(const Number& x) const { return !any_bit(magnitude(x)); }
  [[nodiscard]] Word is_finite(const Number& x) const { return exponent(x) != top_exponent(); }
  [[nodiscard]] Word is_nan(const Number& x) const;
  [[nodiscard]] Word is_unusual(const Number& x) const;  // 0, subnormal, infinite or NaN.
  [[nodiscard]] Number flushed(const Number& x) const;   // A subnormal becomes 0.

  // The first is right only for a normal number, and the second for any finite one.
  [[nodiscard]] Parts unpack_normal(const Number& x) const;
  [[nodiscard]] Parts unpack(const Number& x) const;
  // Rounds a number that is not 0.
  [[nodiscard]] Number pack(const Parts& parts,
                            hsail::Rounding rounding = hsail::Rounding::near) const;

 private:
  [[nodiscard]] uint32_t sign_place() const { return (bits_ - 1) % 32; }
  [[nodiscard]] uint32_t exponent_place() const { return fraction_bits_ % 32; }
  // How far a significand reaches below the format's last place.
  [[nodiscard]] uint32_t spare_bits() const { return (bits_ == 64 ? 62 : 30) - fraction_bits_; }

  Builder& b_;
  uint32_t bits_;
  uint32_t fraction_bits_;
};

// Shifts a significand whose highest bit is clear up to where Parts has it.
Parts normalised(const Parts& parts);
// Whether a rounding that is not to nearest moves a number of this sign away from 0.
Word rounds_away(hsail::Rounding rounding, Word negative);

}  // namespace heddle::finalizer
