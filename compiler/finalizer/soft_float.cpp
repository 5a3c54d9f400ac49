#include "compiler/finalizer/soft_float.h"

#include "support/bits.h"

namespace heddle::finalizer {
namespace {

using hsail::Comparison;
using hsail::Rounding;

// For numbers that are not NaN. -0 comes before +0.
Word precedes(const FloatFormat& format, const Number& x, const Number& y) {
  const Word negative = format.is_negative(x);
  const Number x_size = format.magnitude(x);
  const Number y_size = format.magnitude(y);
  const Number nearer = pick(negative, y_size, x_size);
  const Word by_size = is_below(nearer, pick(negative, x_size, y_size));
  return pick(negative ^ format.is_negative(y), negative, by_size);
}

}  // namespace

Word compare_softly(const FloatFormat& format, Comparison comparison, const Number& x,
                    const Number& y) {
  const Word unordered = format.is_nan(x) | format.is_nan(y);
  if (comparison >= Comparison::num) return comparison == Comparison::nan ? unordered : !unordered;
  const Word has_size = any_bit(format.magnitude(x)) | any_bit(format.magnitude(y));
  const auto less = [&](const Number& a, const Number& b) {
    return pick(has_size, precedes(format, a, b), 0);
  };
  const Word apart = format.is_negative(x) ^ format.is_negative(y);
  const Word differs = pick(
      has_size, (any_bit(difference(format.magnitude(x), format.magnitude(y))) | apart) != 0, 0);
  // In the order of Comparison, in which the unordered forms follow.
  const std::array ordered{!differs, differs, less(x, y), !less(y, x), less(y, x), !less(x, y)};
  const auto place = static_cast<size_t>(comparison);
  return pick(unordered, place < ordered.size() ? 0 : 1, ordered[place % ordered.size()]);
}

Number extreme_softly(const FloatFormat& format, bool least, const Number& x, const Number& y) {
  const Word x_nan = format.is_nan(x);
  const Word y_nan = format.is_nan(y);
  const Word takes_y = pick(y_nan, 0, x_nan | precedes(format, least ? y : x, least ? x : y));
  return pick(x_nan & y_nan, format.nan(), pick(takes_y, y, x));
}

Word class_of(const FloatFormat& format, const Number& x) {
  const Word size = upper_words(format.magnitude(x), 1)[0];
  Word rank = size != 0;
  for (const Number& threshold : {format.least_normal(), format.infinity()}) {
    rank = rank + (size >= threshold.back());
  }
  const Word if_negative = 5 - rank;
  const Word if_number = pick(format.is_negative(x), if_negative, 6 + rank);
  return pick(format.is_nan(x), size >= format.nan().back(), if_number);
}

// Adds what makes the fraction carry if it should, and clears it.
Number whole_number(const FloatFormat& format, Rounding rounding, const Number& x) {
  const Word negative = format.is_negative(x);
  const Number size = format.magnitude(x);
  const Word exponent = format.exponent(x);
  const Word places = signed_greater(format.bias() + format.fraction_bits() - exponent, 0);
  const Number unit = shifted_left(format.of_bits(1), places);
  const Number fraction = difference(unit, format.of_bits(1));
  Number increment = pick(rounds_away(rounding, negative), fraction, format.zero());
  Word reaches_one = pick(any_bit(size), rounds_away(rounding, negative), 0);
  if (rounding == Rounding::neari) {
    const Word odd = pick(places, shifted_right(size, places)[0] & 1, 0);
    increment = sum(shifted_right(fraction, 1), format.zero(), odd);
    reaches_one = is_below(difference(format.one(), format.least_normal()), size);
  }
  Number whole = sum(size, increment);
  for (size_t i = 0; i < whole.size(); ++i) whole[i] = whole[i] & (fraction[i] ^ ~0U);
  const Number small = pick(reaches_one, format.one(), format.zero());
  whole = format.flipped_if(negative, pick(exponent < format.bias(), small, whole));
  return pick(format.is_nan(x), format.nan(), whole);
}

Number convert_float(const FloatFormat& to, Rounding rounding, const FloatFormat& from,
                     const Number& x) {
  const auto repack = [&](Parts parts) {
    parts.exponent = parts.exponent + (to.bias() - from.bias());
    return to.pack(parts, rounding);
  };
  return branch(
      from.is_unusual(x),
      [&] {
        const Word finite = from.is_finite(x);
        const Number extreme =
            to.flipped_if(from.is_negative(x), pick(finite, to.zero(), to.infinity()));
        return branch(
            pick(from.is_zero(x), 0, finite), [&] { return repack(from.unpack(x)); },
            [&] { return pick(from.is_nan(x), to.nan(), extreme); });
      },
      [&] { return repack(from.unpack_normal(x)); });
}

Number integer_to_float(const FloatFormat& to, Rounding rounding, bool is_signed, const Number& x) {
  const Word negative = x.back() >> 31 & (is_signed ? 1 : 0);
  const Number size = negated_if(negative, x);
  const Word zeros = leading_zeros(size);
  const Number at_top = upper_words(shifted_left(size, zeros), std::max(x.size(), to.words()));
  const Number rounded = to.pack(
      {negative, to.bias() + bits_in(x) - 1 - zeros, jammed_right(at_top, {zeros.builder(), 1})},
      rounding);
  return pick(any_bit(x), rounded, to.zero());
}

Number double_to_integer(const Number& x, uint32_t bits, bool is_signed) {
  Builder& b = x[0].builder();
  const FloatFormat format(b, hsail::Type::f64);
  const Parts parts = format.unpack_normal(x);
  const uint32_t size_bits = is_signed ? bits - 1 : bits;
  const Number size =
      shifted_right(shifted_left(parts.significand, 1), format.bias() + 63 - parts.exponent);
  // The least signed number is one more than the greatest.
  const Number limit =
      sum(constant(b, low_bits(static_cast<int>(size_bits)), 2), Number(2), parts.negative);
  Number result = pick(parts.exponent >= format.bias() + size_bits, limit, size);
  if (is_signed) result = negated_if(parts.negative, result);
  const Word is_zero =
      (parts.exponent < format.bias()) | format.is_nan(x) | (is_signed ? 0 : parts.negative);
  result = pick(is_zero, format.zero(), result);
  result.resize(bits == 64 ? 2 : 1);
  return result;
}

}  // namespace heddle::finalizer
