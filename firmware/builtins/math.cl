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

// libclc's is off by up to 64 ulps where its exponent rounds. Here erfc(a) is exp(-a²) P(u) / (a + 2),
// with u = (a - 2) / (a + 2) and P fitted by least squares up to where the result underflows.
OVERLOAD float erfc(float x) {
  const float a = fabs(x) > 10.1f ? 10.1f : fabs(x);
  const float u = (a - 2) / (a + 2);
  const float terms[] = {-5.16844448e-05f, -0.000534789579f, -0.000721615274f, 0.00304862834f,
                         0.00643349998f, -0.0215046424f, -0.0364356153f, 0.279471695f,
                         -0.687160969f, 1.02158272f};
  float p = 0;
  _Pragma("unroll") for (int i = 0; i < 10; ++i) p = fma(p, u, terms[i]);
  const float square = a * a;
  const float tail = exp(-square) * (fma(p, fma(-a, a, square), p) / (a + 2));
  return x < 0 ? 2 - tail : tail;
}
EACH(float, erfc, VECTORIZE_1)

// libclc's is exp(lgamma(x)), which loses many bits. This steps from Γ(1 + f), where |f| ≤ 1/2 and
// the reciprocal is a polynomial fitted by least squares, by factors that are all exact.
OVERLOAD float tgamma(float x) {
  const float whole = rint(x);
  const float f = x - whole;
  if (x > 36) return INFINITY;
  if (isnan(f) || (x < 0 && f == 0)) return NAN;
  if (x < -60) return copysign(0.0f, (int)whole % 2 != 0 ? -f : f);
  const float terms[] = {-0.00109342218f, 0.00710784411f, -0.00963540561f, -0.0421801955f,
                         0.166539550f, -0.0420035161f, -0.655878067f, 0.577215672f, 1.00000000f};
  float p = 0;
  _Pragma("unroll") for (int i = 0; i < 9; ++i) p = fma(p, f, terms[i]);
  float result = 1 / p;
  _Pragma("nounroll") for (float n = 1; n < whole; ++n) result *= x - n;
  _Pragma("nounroll") for (float n = -whole; n >= 0; --n) result /= x == 0 ? x : x + n;
  return result;
}
EACH(float, tgamma, VECTORIZE_1)

// The translator calls this in place of llvm.round, for which HSAIL has no instruction.
float __heddle_round(float x) {
  const float whole = trunc(x);
  return fabs(x - whole) >= 0.5f ? whole + copysign(1.0f, x) : whole;
}
