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

// The special function unit's results are within OpenCL's bounds for these two.
UNARY(rsqrt, native_rsqrt(x))
UNARY(exp2, native_exp2(x))

// e^rest × 2^doublings, for a rest as small as a rounding error. The half is for a product that is
// NaN only because the power is infinite.
static float corrected_power(float doublings, float rest) {
  const float power = native_exp2(doublings);
  return fmax(fma(power, rest, power), 0.5f * power);
}

OVERLOAD float exp(float x) {
  const float ln2_beyond_float = -1.90465430e-9f;
  const float doublings = x * M_LOG2E_F;
  return corrected_power(doublings, fma(doublings, -ln2_beyond_float, fma(doublings, -M_LN2_F, x)));
}
EACH(float, exp, VECTORIZE_1)

// The unit's error is absolute, so it is too large for results below 1/2. A minimax polynomial
// gives those.
OVERLOAD float log(float x) {
  const float terms[] = {-0.118868314f, 0.135557577f,  -0.127073616f, 0.13925232f, -0.166030139f,
                         0.200203642f,  -0.250036597f, 0.333329588f,  -0.499999553f};
  const float f = x - 1;
  float p = 0.048595611f;
  _Pragma("unroll") for (int i = 0; i < 9; ++i) p = fma(p, f, terms[i]);
  const float rough = native_log(x);
  return fabs(rough) < 0.5f ? fma(p * f, f, f) : rough;
}
EACH(float, log, VECTORIZE_1)

// The half_ functions may be 8,192 ulps off. That is still too strict for the unit's sine near its
// zeros, and for its logarithm next to 1.
UNARY(half_recip, native_recip(x))
UNARY(half_rsqrt, native_rsqrt(x))
UNARY(half_sqrt, native_sqrt(x))
UNARY(half_exp, native_exp(x))
UNARY(half_exp2, native_exp2(x))
UNARY(half_exp10, native_exp10(x))
UNARY(half_log2, fabs(x - 1) < 0x1p-11f ? (x - 1) * M_LOG2E_F : native_log2(x))
UNARY(half_log, half_log2(x) * M_LN2_F)
UNARY(half_log10, half_log2(x) * (M_LN2_F / M_LN10_F))
BINARY(half_divide, native_divide(x, y))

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

// The same with a Chebyshev fit. So many factors need a second double for what the first rounds
// away, and a scale that keeps their product finite.
OVERLOAD double tgamma(double x) {
  const double whole = rint(x);
  const double f = x - whole;
  if (x > 172) return INFINITY;
  if (isnan(f) || (x < 0 && f == 0)) return NAN;
  if (x < -190) return copysign(0.0, fmod(whole, 2.0) != 0 ? -f : f);
  if (x == 0) return 1 / x;
  const double terms[] = {
      4.939580133523849e-09, -2.0057089361510917e-07, 1.1335045480626792e-06,
      -1.2525583573659133e-06, -2.01349556850396e-05, 0.00012805072001014693,
      -0.00021524166229467653, -0.0011651676431973738, 0.007218943245911072, -0.009621971524607897,
      -0.04219773455552084, 0.16653861138218928, -0.042002635034095515, -0.6558780715202527,
      0.5772156649015329, 1.0};
  double p = 0;
  _Pragma("unroll") for (int i = 0; i < 16; ++i) p = fma(p, f, terms[i]);
  const double scale = fabs(x) > 100 ? 0x1p-200 : 1;
  double product = scale, rest = 0;
  _Pragma("nounroll") for (double n = fmin(whole, 1.0); n < fmax(whole, 1.0); ++n) {
    const double factor = f + n, rounded = product * factor;
    rest = fma(rest, factor, fma(product, factor, -rounded));
    product = rounded;
  }
  return whole > 0 ? (product + rest) / p / scale : scale / p / (product + rest);
}
EACH(double, tgamma, VECTORIZE_1)

// The translator calls these in place of llvm.round, for which HSAIL has no instruction.
#define ROUND(type, name)                                                            \
  type __heddle_round_##name(type x) {                                               \
    const type whole = trunc(x);                                                     \
    return fabs(x - whole) >= 0.5f ? whole + copysign((type)1, x) : whole;           \
  }
ROUND(half, f16) ROUND(float, f32) ROUND(double, f64)
