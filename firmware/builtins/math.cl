// Floating-point functions that map to the core's instructions.
#include "builtins.h"

#define UNARY(name, result)                        \
  OVERLOAD float name(float x) { return result; }  \
  EACH(float, name, VECTORIZE_1)

#define BINARY(name, result)                                \
  OVERLOAD float name(float x, float y) { return result; }  \
  EACH(float, name, VECTORIZE_2)

#define NATIVE(name, instruction)                    \
  float name##_instruction(float) HSAIL(instruction); \
  UNARY(name, name##_instruction(x))

NATIVE(native_recip, "nrcp_f32")
NATIVE(native_rsqrt, "nrsqrt_f32")
NATIVE(native_sqrt, "nsqrt_f32")
NATIVE(native_exp2, "nexp2_f32")
NATIVE(native_log2, "nlog2_f32")
NATIVE(native_sin, "nsin_f32")
NATIVE(native_cos, "ncos_f32")

UNARY(native_exp, native_exp2(x * M_LOG2E_F))
UNARY(native_exp10, native_exp2(x * (M_LN10_F / M_LN2_F)))
UNARY(native_log, native_log2(x) * M_LN2_F)
UNARY(native_log10, native_log2(x) * (M_LN2_F / M_LN10_F))
UNARY(native_tan, native_sin(x) * native_recip(native_cos(x)))
BINARY(native_divide, x * native_recip(y))
BINARY(native_powr, native_exp2(y * native_log2(x)))

UNARY(sqrt, __builtin_elementwise_sqrt(x))
UNARY(rsqrt, 1.0f / sqrt(x))

// The translator calls the functions below in place of operations that HSAIL's subset lacks.

float __heddle_round(float x) {
  const float whole = trunc(x);
  return fabs(x - whole) >= 0.5f ? whole + copysign(1.0f, x) : whole;
}

// A half has 5 exponent bits with a bias of 15, and 10 fraction bits.
#define REBIAS ((127 - 15) << 23)
#define DROPPED_BITS (23 - 10)

float __heddle_half_to_float(ushort bits) {
  const uint magnitude = bits & 0x7FFF;
  uint result = (magnitude << DROPPED_BITS) + REBIAS;
  if (magnitude >= 0x7C00) result += REBIAS;  // Infinities and NaNs keep an exponent of all ones.
  if (magnitude < 0x0400) result = as_uint(magnitude * 0x1p-24f);
  return as_float(result | (uint)(bits & 0x8000) << 16);
}

// Rounds to nearest even.
ushort __heddle_float_to_half(float x) {
  const uint magnitude = as_uint(x) & 0x7FFFFFFF;
  const uint odd = (magnitude >> DROPPED_BITS) & 1;
  const uint just_under_half = (1 << (DROPPED_BITS - 1)) - 1;
  uint result = min((magnitude - REBIAS + just_under_half + odd) >> DROPPED_BITS, 0x7C00u);
  if (fabs(x) < 0x1p-14f) result = (uint)rint(fabs(x) * 0x1p24f);
  if (isnan(x)) result = 0x7E00;
  return result | (as_uint(x) >> 16 & 0x8000);
}
