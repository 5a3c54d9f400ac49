// What compares, rounds and converts floats of any width, from integer instructions alone.
#pragma once

#include "compiler/finalizer/float_format.h"

namespace heddle::finalizer {

Word compare_softly(const FloatFormat& format, hsail::Comparison comparison, const Number& x,
                    const Number& y);
// -0 is less than +0, and a lone NaN loses.
Number extreme_softly(const FloatFormat& format, bool least, const Number& x, const Number& y);
// HSAIL's number for the class: a signalling NaN, a quiet one, then -∞, -normal, -subnormal, -0
// and the same four backward for positive numbers.
Word class_of(const FloatFormat& format, const Number& x);

Number whole_number(const FloatFormat& format, hsail::Rounding rounding, const Number& x);
Number convert_float(const FloatFormat& to, hsail::Rounding rounding, const FloatFormat& from,
                     const Number& x);
Number integer_to_float(const FloatFormat& to, hsail::Rounding rounding, bool is_signed,
                        const Number& x);
// Drops the fraction, and clamps to an integer of `bits` bits. NaN gives 0.
Number double_to_integer(const Number& x, uint32_t bits, bool is_signed);

}  // namespace heddle::finalizer
