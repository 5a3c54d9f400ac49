#include "compiler/finalizer/soft_double.h"

#include "compiler/finalizer/float_format.h"

namespace heddle::finalizer {
namespace {

FloatFormat doubles(const Number& x) { return {x[0].builder(), hsail::Type::f64}; }

// Below the exponent of any product, so that a 0 loses every comparison of sizes.
constexpr auto exponent_of_zero = static_cast<uint32_t>(-10000);

// Gives `compute` the parts of the operands. If one of them is unusual, `settle` is asked first: it
// gives a number, and then a word that is not 0 if that number is the result.
template <typename Settle, typename Compute>
Number operate(const std::vector<Number>& operands, Word is_odd, Settle settle, Compute compute) {
  const FloatFormat format = doubles(operands[0]);
  for (const Number& x : operands) is_odd = is_odd | format.is_unusual(x);
  const auto unpack_all = [&](Number all, bool is_normal) {
    for (const Number& x : operands) {
      Parts parts = is_normal ? format.unpack_normal(x) : format.unpack(x);
      if (!is_normal) parts.exponent = pick(format.is_zero(x), exponent_of_zero, parts.exponent);
      all.insert(all.end(), {parts.exponent, parts.significand[0], parts.significand[1]});
    }
    return all;
  };
  const Number all = branch(
      is_odd, [&] { return unpack_all(settle(), false); },
      [&] { return unpack_all(Number(3), true); });
  std::vector<Parts> parts;
  parts.reserve(operands.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    parts.push_back(
        {format.is_negative(operands[i]), all[3 * i + 3], {all[3 * i + 4], all[3 * i + 5]}});
  }
  return branch(all[2], [&] { return Number{all[0], all[1]}; }, [&] { return compute(parts); });
}

Number settled_if(Word condition, Number result) {
  result.push_back(condition);
  return result;
}

// For a significand that may be one place short.
Parts topped_up(const Parts& parts) {
  const Word is_short = parts.significand.back() < 0x40000000;
  return {parts.negative, parts.exponent - is_short, shifted_left(parts.significand, is_short)};
}

// Exact, in four words, of which the highest bit is clear and the next may be.
Parts product_of(const Parts& x, const Parts& y) {
  const Number doubled = shifted_left(x.significand, 1);
  return {x.negative ^ y.negative, x.exponent + y.exponent - (doubles(doubled).bias() - 1),
          full_product(doubled, y.significand)};
}

// The significands have one length, and zeros in their lowest bits. Only a far smaller addend loses
// bits, and then little cancels.
Number rounded_sum(const Parts& x, const Parts& y) {
  const FloatFormat format = doubles(x.significand);
  const Word swaps = signed_less(x.exponent, y.exponent);
  const Word exponent = signed_greater(x.exponent, y.exponent);
  const Word gap = exponent + exponent - x.exponent - y.exponent;
  const Number large = shifted_right(pick(swaps, y.significand, x.significand), 1);
  const Number small = jammed_right(pick(swaps, x.significand, y.significand), gap + 1);
  const Number total = sum(large, negated_if(x.negative ^ y.negative, small));
  const Word turned = total.back() >> 31;
  const Word negative = pick(swaps, y.negative, x.negative) ^ turned;
  const Number rounded =
      format.pack(normalised({negative, exponent + 1, negated_if(turned, total)}));
  const Number zero = format.flipped_if(x.negative & y.negative, format.zero());
  return pick(any_bit(total), rounded, zero);
}

// Of a sum in which x, y or both are not finite.
Number infinite_sum(const Number& x, const Number& y) {
  const FloatFormat format = doubles(x);
  const Word x_finite = format.is_finite(x);
  const Word opposed = format.is_negative(x) ^ format.is_negative(y);
  const Word invalid =
      format.is_nan(x) | format.is_nan(y) | (opposed & !(x_finite | format.is_finite(y)));
  return pick(invalid, format.nan(), pick(x_finite, y, x));
}

// Of a product in which a factor is 0 or not finite. Any other gives 0.
Number extreme_product(const Number& x, const Number& y) {
  const FloatFormat format = doubles(x);
  const Word finite = format.is_finite(x) & format.is_finite(y);
  const Word has_zero = format.is_zero(x) | format.is_zero(y);
  const Word invalid = format.is_nan(x) | format.is_nan(y) | pick(finite, 0, has_zero);
  const Word negative = format.is_negative(x) ^ format.is_negative(y);
  const Number size = pick(finite, format.zero(), format.infinity());
  return pick(invalid, format.nan(), format.flipped_if(negative, size));
}

Word is_extreme(const Number& x) { return doubles(x).is_zero(x) | !doubles(x).is_finite(x); }

// Division and the square root find about 11 bits a step, from a 16-bit reciprocal that is a little
// too small. So the result so far is short by less than 2, and the rest is exact and never
// negative.
Number last_digit(Number result, const Number& rest, const Number& one_more) {
  const Word is_short = !is_below(rest, one_more);
  result = sum(result, {is_short, 0});
  const Word inexact = any_bit(pick(is_short, difference(rest, one_more), rest)) != 0;
  result = shifted_left(result, 1);
  result[0] = result[0] | inexact;
  return result;
}

Parts quotient_of(const Parts& x, const Parts& y) {
  const Number divisor = shifted_right(y.significand, 10);
  const Word reciprocal = ~0U / ((y.significand[1] >> 15) + 1);
  Number rest = shifted_right(x.significand, 10);
  Number quotient = constant(reciprocal.builder(), 0, 2);
  for (int step = 0; step < 5; ++step) {
    const Word digit = high_product(shifted_right(rest, 22)[0], reciprocal) >> 4;
    rest = difference(shifted_left(rest, 11), low_product(divisor, digit));
    quotient = sum(shifted_left(quotient, 11), {digit, 0});
  }
  return topped_up({x.negative ^ y.negative, x.exponent - y.exponent + doubles(rest).bias(),
                    shifted_left(last_digit(quotient, rest, divisor), 6)});
}

// The square root of 2^30 to 2^32, rounded down, or one more: a tangent, and two of Heron's steps.
Word rough_root(Word square) {
  Word root = high_product(square, 46341) + 23171;
  for (int step = 0; step < 2; ++step) root = (root + square / root) >> 1;
  return root;
}

Parts root_of(const Parts& x) {
  const Word exponent = x.exponent + doubles(x.significand).bias();
  const Number square = shifted_left(shifted_right(x.significand, 10), exponent & 1);
  const Word rough = rough_root(shifted_right(square, 22)[0]);
  const Word reciprocal = ~0U / (rough + 1);
  Number root{(rough - 1) << 11, Word(rough.builder(), 0)};
  Number rest = difference(square, low_product(root, root[0]));
  uint32_t places = 0;  // Beyond the 27 that `root` starts with.
  for (const uint32_t step : {0U, 10U, 10U, 10U}) {
    const Word digit =
        high_product(shifted_right(rest, places + 10)[0], reciprocal << 8) >> (10 - step);
    root = shifted_left(root, step);
    const Number factor = sum(shifted_left(root, 1), {digit, 0});
    rest = difference(shifted_left(rest, 2 * step), low_product(factor, digit));
    root = sum(root, {digit, 0});
    places += step;
  }
  const Number one_more = sum(shifted_left(root, 1), {1, 0});
  return {x.negative, exponent >> 1, shifted_left(last_digit(root, rest, one_more), 5)};
}

}  // namespace

// A subnormal needs no shift here: with its exponent, it is smaller than any normal number anyway.
Number add_doubles(const Number& x, const Number& y) {
  const FloatFormat format = doubles(x);
  const auto unpack = [&](const Number& operand) {
    Parts parts = format.unpack_normal(operand);
    parts.significand[1] = parts.significand[1] ^ pick(parts.exponent, 0, 0x40000000);
    parts.exponent = signed_greater(parts.exponent, 1);
    return parts;
  };
  return branch(
      format.is_finite(x) & format.is_finite(y),
      [&] {
        const Parts first = unpack(x);
        return rounded_sum(first, unpack(y));
      },
      [&] { return infinite_sum(x, y); });
}

Number multiply_doubles(const Number& x, const Number& y) {
  return operate(
      {x, y}, 0, [&] { return settled_if(is_extreme(x) | is_extreme(y), extreme_product(x, y)); },
      [&](const std::vector<Parts>& parts) {
        Parts product = product_of(parts[0], parts[1]);
        product.significand = upper_words(product.significand, 2);
        return doubles(x).pack(topped_up(product));
      });
}

Number multiply_add_doubles(const Number& x, const Number& y, const Number& z) {
  const FloatFormat format = doubles(x);
  return operate(
      {x, y, z}, 0,
      [&] {
        const Word finite = format.is_finite(x) & format.is_finite(y) & format.is_finite(z);
        return settled_if(!finite, infinite_sum(extreme_product(x, y), z));
      },
      [&](const std::vector<Parts>& parts) {
        Parts addend = parts[2];
        addend.significand = upper_words(addend.significand, 4);
        return rounded_sum(product_of(parts[0], parts[1]), addend);
      });
}

Number divide_doubles(const Number& x, const Number& y) {
  const FloatFormat format = doubles(x);
  return operate(
      {x, y}, 0,
      [&] {
        // Where it matters, this is the divisor's reciprocal.
        const Number size = pick(format.is_finite(y), format.one(), format.zero());
        const Number inverse = format.flipped_if(format.is_negative(y),
                                                 pick(format.is_zero(y), format.infinity(), size));
        return settled_if(is_extreme(x) | is_extreme(y),
                          extreme_product(x, pick(format.is_nan(y), y, inverse)));
      },
      [&](const std::vector<Parts>& parts) {
        return format.pack(quotient_of(parts[0], parts[1]));
      });
}

Number root_of_double(const Number& x) {
  const FloatFormat format = doubles(x);
  const Word negative = format.is_negative(x);
  return operate(
      {x}, negative,
      [&] {
        const Word invalid = format.is_nan(x) | pick(format.is_zero(x), 0, negative);
        return settled_if(is_extreme(x) | negative, pick(invalid, format.nan(), x));
      },
      [&](const std::vector<Parts>& parts) { return format.pack(root_of(parts[0])); });
}

}  // namespace heddle::finalizer
