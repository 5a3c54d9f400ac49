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

// The translator calls this in place of llvm.round, for which HSAIL has no instruction.
float __heddle_round(float x) {
  const float whole = trunc(x);
  return fabs(x - whole) >= 0.5f ? whole + copysign(1.0f, x) : whole;
}
