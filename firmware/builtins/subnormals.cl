// The functions in which libclc takes a subnormal for zero.
#include "builtins.h"

// x is near 1, so only the second product can round.
static float scaled(float x, int exponent) {
  const int first = exponent >> 1;
  return x * as_float((first + 127) << 23) * as_float((exponent - first + 127) << 23);
}

// Unlike clamp, this keeps a NaN.
static float within(float x, float least, float most) { return x < least ? least : x > most ? most : x; }

// Taylor's series, for |x| up to ln(2) / 2.
static float exp_near_zero(float x) {
  const float terms[] = {1.0f / 720, 1.0f / 120, 1.0f / 24, 1.0f / 6, 0.5f, 1, 1};
  float sum = 1.0f / 5040;
  _Pragma("unroll") for (int i = 0; i < 7; ++i) sum = fma(sum, x, terms[i]);
  return sum;
}

OVERLOAD float exp(float x) {
  const float ln2_beyond_float = -1.90465430e-9f;
  x = within(x, -105, 89);
  const float doublings = rint(x * M_LOG2E_F);
  const float rest = fma(doublings, -ln2_beyond_float, fma(doublings, -M_LN2_F, x));
  return scaled(exp_near_zero(rest), (int)doublings);
}
EACH(float, exp, VECTORIZE_1)

OVERLOAD float exp2(float x) {
  x = within(x, -152, 129);
  return scaled(exp_near_zero((x - rint(x)) * M_LN2_F), (int)rint(x));
}
EACH(float, exp2, VECTORIZE_1)

OVERLOAD float ldexp(float x, int n) {
  int exponent;
  const float fraction = frexp(x, &exponent);
  return scaled(fraction, clamp(exponent + clamp(n, -400, 400), -200, 200));
}

// The exponent is divided apart, so that the error of 1 / n is not multiplied by it.
OVERLOAD float rootn(float x, int n) {
  if (n == 0 || (x < 0 && n % 2 == 0)) return NAN;
  int exponent;
  const float fraction = frexp(fabs(x), &exponent);
  const float root = ldexp(pow(ldexp(fraction, exponent % n), 1.0f / n), exponent / n);
  return n % 2 == 0 ? root : copysign(root, x);
}

// Long division of |x| by |y|, a bit at a time. The rest is exact.
static float rest_of(float x, float y, uint* quotient) {
  *quotient = 0;
  if (!isfinite(x) || isnan(y) || y == 0) return NAN;
  if (fabs(x) < fabs(y)) return fabs(x);
  int place, last_place;
  uint rest = frexp(fabs(x), &place) * 0x1p24f;
  const uint divisor = frexp(fabs(y), &last_place) * 0x1p24f;
  _Pragma("nounroll") for (; place >= last_place; --place) {
    *quotient = 2 * *quotient + (rest >= divisor);
    rest = 2 * (rest >= divisor ? rest - divisor : rest);
  }
  return ldexp((float)rest, last_place - 25);
}

OVERLOAD float fmod(float x, float y) {
  uint quotient;
  return copysign(rest_of(x, y, &quotient), x);
}
EACH(float, fmod, VECTORIZE_2)

OVERLOAD float remquo(float x, float y, int* low_bits) {
  uint quotient;
  float rest = rest_of(x, y, &quotient);
  if (2 * rest > fabs(y) || (2 * rest == fabs(y) && quotient % 2 != 0)) {
    rest -= fabs(y);
    ++quotient;
  }
  *low_bits = signbit(x) != signbit(y) ? -(quotient % 128) : quotient % 128;
  return signbit(x) ? -rest : rest;
}

OVERLOAD float remainder(float x, float y) {
  int low_bits;
  return remquo(x, y, &low_bits);
}
EACH(float, remainder, VECTORIZE_2)

// The overloads whose arguments differ in type, which EACH cannot write.

#define REMQUO_INTO(space, n)                                          \
  OVERLOAD float##n remquo(float##n x, float##n y, space int##n* out) { \
    int##n low_bits;                                                   \
    const float##n rest = remquo(x, y, &low_bits);                     \
    *out = low_bits;                                                   \
    return rest;                                                       \
  }
REMQUO_INTO(global, )
REMQUO_INTO(local, )

#define EACH_ELEMENT(n, result) \
  _Pragma("unroll") for (int i = 0; i < n; ++i) x[i] = result; \
  return x;

#define VECTORS_OF(n)                                                                    \
  OVERLOAD float##n ldexp(float##n x, int##n by) { EACH_ELEMENT(n, ldexp(x[i], by[i])) } \
  OVERLOAD float##n ldexp(float##n x, int by) { EACH_ELEMENT(n, ldexp(x[i], by)) }       \
  OVERLOAD float##n rootn(float##n x, int##n by) { EACH_ELEMENT(n, rootn(x[i], by[i])) } \
  OVERLOAD float##n remquo(float##n x, float##n y, int##n* out) {                        \
    EACH_ELEMENT(n, remquo(x[i], y[i], (int*)out + i))                                   \
  }                                                                                      \
  REMQUO_INTO(global, n) REMQUO_INTO(local, n)
VECTORS_OF(2) VECTORS_OF(3) VECTORS_OF(4) VECTORS_OF(8) VECTORS_OF(16)
