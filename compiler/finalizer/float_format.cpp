#include "compiler/finalizer/float_format.h"

#include "support/bits.h"

namespace heddle::finalizer {

using hsail::Rounding;

FloatFormat::FloatFormat(Builder& b, hsail::Type type)
    : b_(b),
      bits_(bits_of(type)),
      fraction_bits_(bits_ == 16   ? 10
                     : bits_ == 32 ? 23
                                   : 52) {}

// A half's register may hold anything above it.
Word FloatFormat::is_negative(const Number& x) const { return x.back() >> sign_place() & 1; }

Number FloatFormat::magnitude(Number x) const {
  x.back() = x.back() & ((1U << sign_place()) - 1);
  return x;
}

Number FloatFormat::flipped_if(Word negative, Number x) const {
  x.back() = x.back() ^ (Word(b_, negative.operand()) << sign_place());
  return x;
}

Word FloatFormat::exponent(const Number& x) const {
  return magnitude(x).back() >> exponent_place();
}

Word FloatFormat::is_nan(const Number& x) const {
  return infinity().back() < upper_words(magnitude(x), 1)[0];
}

Word FloatFormat::is_unusual(const Number& x) const {
  return exponent(x) - 1 >= top_exponent() - 1;
}

Number FloatFormat::flushed(const Number& x) const {
  const Number signed_zero = flipped_if(is_negative(x), zero());
  return pick(exponent(x), x, signed_zero);
}

Parts FloatFormat::unpack_normal(const Number& x) const {
  Number significand = shifted_left(x, spare_bits());
  significand.back() = (significand.back() & 0x3FFFFFFF) | 0x40000000;
  return {is_negative(x), exponent(x), significand};
}

Parts FloatFormat::unpack(const Number& x) const {
  Parts parts = unpack_normal(x);
  parts.significand.back() = parts.significand.back() ^ pick(parts.exponent, 0, 0x40000000);
  parts.exponent = signed_greater(parts.exponent, 1);
  return normalised(parts);
}

Number FloatFormat::pack(const Parts& parts, Rounding rounding) const {
  const bool nearest = rounding <= Rounding::near;
  const Word away = nearest ? Word(b_, 1) : rounds_away(rounding, parts.negative);
  const auto spare_ones = static_cast<uint32_t>(low_bits(static_cast<int>(spare_bits())));
  // The leading 1 adds one to the exponent, and so does a carry out of the rounding.
  const auto round = [&](Word exponent, const Number& significand) {
    Number increment(words());
    increment[0] =
        nearest ? (significand[0] >> spare_bits() & 1) + spare_ones / 2 : away * spare_ones;
    Number rounded = shifted_right(sum(significand, increment), spare_bits());
    rounded.back() = rounded.back() + ((exponent - 1) << exponent_place());
    return rounded;
  };
  const Number significand = upper_words(parts.significand, words());
  const Number size = branch(
      parts.exponent - 1 >= top_exponent() - 2,
      [&] {
        const Word exponent = signed_greater(parts.exponent, 1);
        const Number rounded = round(lesser(exponent, top_exponent()),
                                     jammed_right(significand, exponent - parts.exponent));
        const Number limit = difference(infinity(), pick(away, zero(), of_bits(1)));
        return pick(rounded.back() >= infinity().back(), limit, rounded);
      },
      [&] { return round(parts.exponent, significand); });
  return flipped_if(parts.negative, size);
}

Parts normalised(const Parts& parts) {
  const Word distance = leading_zeros(parts.significand) - 1;
  return {parts.negative, parts.exponent - distance, shifted_left(parts.significand, distance)};
}

Word rounds_away(Rounding rounding, Word negative) {
  if (rounding == Rounding::up || rounding == Rounding::upi) return !negative;
  if (rounding == Rounding::down || rounding == Rounding::downi) return negative;
  return {negative.builder(), 0};
}

}  // namespace heddle::finalizer
