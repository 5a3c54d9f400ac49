// The functions in which libclc takes a subnormal for zero.
#include "builtins.h"

// x is near 1, so only the second product can round.
static float scaled(float x, int exponent) {
  const int first = exponent >> 1;
  return x * as_float((first + 127) << 23) * as_float((exponent - first + 127) << 23);
}

OVERLOAD float ldexp(float x, int n) {
  int exponent;
  const float fraction = frexp(x, &exponent);
  return scaled(fraction, clamp(exponent + clamp(n, -400, 400), -200, 200));
}

// libclc's turns a NaN into an infinity.
OVERLOAD double ldexp(double x, int n) {
  int exponent;
  const double fraction = frexp(x, &exponent);
  const long total = clamp(exponent + clamp(n, -3000, 3000), -1500, 1500);
  const long first = total >> 1;
  return fraction * as_double((first + 1023) << 52) * as_double((total - first + 1023) << 52);
}
#define DOUBLE_LDEXP(n, unused)                                                                     \
  OVERLOAD double##n ldexp(double##n x, int##n by) { EACH_ELEMENT(double, n, ldexp(x[i], by[i])) }  \
  OVERLOAD double##n ldexp(double##n x, int by) { return ldexp(x, (int##n)by); }
VECTORS(DOUBLE_LDEXP, )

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


#define VECTORS_OF(n)                                                                    \
  OVERLOAD float##n ldexp(float##n x, int##n by) { EACH_ELEMENT(float, n, ldexp(x[i], by[i])) } \
  OVERLOAD float##n ldexp(float##n x, int by) { EACH_ELEMENT(float, n, ldexp(x[i], by)) }       \
  OVERLOAD float##n rootn(float##n x, int##n by) { EACH_ELEMENT(float, n, rootn(x[i], by[i])) } \
  OVERLOAD float##n remquo(float##n x, float##n y, int##n* out) {                        \
    EACH_ELEMENT(float, n, remquo(x[i], y[i], (int*)out + i))                                   \
  }                                                                                      \
  REMQUO_INTO(global, n) REMQUO_INTO(local, n)
VECTORS_OF(2) VECTORS_OF(3) VECTORS_OF(4) VECTORS_OF(8) VECTORS_OF(16)
