// The built-in functions of cl_khr_fp16, which libclc lacks. Most compute in float, and round once.
#include "builtins.h"

#define WIDE(n, x) convert_float##n(x)
#define ALL(define, ...) define(, __VA_ARGS__) VECTORS(define, __VA_ARGS__)

#define OF_ONE(n, name) OVERLOAD half##n name(half##n x) { return convert_half##n(name(WIDE(n, x))); }
#define OF_TWO(n, name) \
  OVERLOAD half##n name(half##n x, half##n y) { return convert_half##n(name(WIDE(n, x), WIDE(n, y))); }
#define OF_THREE(n, name)                                           \
  OVERLOAD half##n name(half##n x, half##n y, half##n z) {          \
    return convert_half##n(name(WIDE(n, x), WIDE(n, y), WIDE(n, z))); \
  }
#define WITH_INTEGER(n, name) \
  OVERLOAD half##n name(half##n x, int##n k) { return convert_half##n(name(WIDE(n, x), k)); }
#define FOUR(define, a, b, c, d) ALL(define, a) ALL(define, b) ALL(define, c) ALL(define, d)

FOUR(OF_ONE, acos, acosh, acospi, asin) FOUR(OF_ONE, asinh, asinpi, atan, atanh)
FOUR(OF_ONE, atanpi, cbrt, ceil, cos) FOUR(OF_ONE, cosh, cospi, erf, erfc)
FOUR(OF_ONE, exp, exp2, exp10, expm1) FOUR(OF_ONE, floor, lgamma, log, log2)
FOUR(OF_ONE, log10, log1p, logb, rint) FOUR(OF_ONE, round, rsqrt, sin, sinh)
FOUR(OF_ONE, sinpi, sqrt, tan, tanh) FOUR(OF_ONE, tanpi, tgamma, trunc, sign)
ALL(OF_ONE, degrees) ALL(OF_ONE, radians)
FOUR(OF_TWO, atan2, atan2pi, fdim, fmax) FOUR(OF_TWO, fmin, fmod, hypot, maxmag)
FOUR(OF_TWO, minmag, pow, powr, remainder) ALL(OF_TWO, max) ALL(OF_TWO, min) ALL(OF_TWO, step)
ALL(OF_THREE, clamp) ALL(OF_THREE, mix) ALL(OF_THREE, smoothstep)
ALL(WITH_INTEGER, ldexp) ALL(WITH_INTEGER, pown) ALL(WITH_INTEGER, rootn)

#define BITS(n, x) as_ushort##n(x)
#define OTHERS(n, unused)                                                                         \
  OVERLOAD half##n fabs(half##n x) { return __builtin_elementwise_abs(x); }                       \
  OVERLOAD half##n copysign(half##n x, half##n y) { return __builtin_elementwise_copysign(x, y); } \
  OVERLOAD half##n fma(half##n x, half##n y, half##n z) { return __builtin_elementwise_fma(x, y, z); } \
  OVERLOAD half##n mad(half##n x, half##n y, half##n z) { return fma(x, y, z); }                  \
  OVERLOAD half##n nan(ushort##n code) { return (half)NAN; }                                      \
  OVERLOAD int##n ilogb(half##n x) { return ilogb(WIDE(n, x)); }                                  \
  OVERLOAD half##n bitselect(half##n x, half##n y, half##n mask) {                                \
    return as_half##n(bitselect(BITS(n, x), BITS(n, y), BITS(n, mask)));                          \
  }                                                                                               \
  OVERLOAD half##n select(half##n x, half##n y, ushort##n c) {                                    \
    return as_half##n(select(BITS(n, x), BITS(n, y), c));                                         \
  }                                                                                               \
  OVERLOAD half##n select(half##n x, half##n y, short##n c) { return select(x, y, BITS(n, c)); }
ALL(OTHERS, )

OVERLOAD half nextafter(half x, half y) {
  if (x != x || y != y) return NAN;
  if (x == y) return y;
  if (x == 0) return copysign(as_half((ushort)1), y);
  return as_half((ushort)(as_ushort(x) + ((x < y) == (x > 0) ? 1 : -1)));
}
EACH(half, nextafter, VECTORIZE_2)

// The forms of vector functions that take a scalar.
#define WITH_SCALARS(n, unused)                                                                 \
  OVERLOAD half##n fmax(half##n x, half y) { return fmax(x, (half##n)y); }                      \
  OVERLOAD half##n fmin(half##n x, half y) { return fmin(x, (half##n)y); }                      \
  OVERLOAD half##n max(half##n x, half y) { return max(x, (half##n)y); }                        \
  OVERLOAD half##n min(half##n x, half y) { return min(x, (half##n)y); }                        \
  OVERLOAD half##n ldexp(half##n x, int k) { return ldexp(x, (int##n)k); }                      \
  OVERLOAD half##n step(half edge, half##n x) { return step((half##n)edge, x); }                \
  OVERLOAD half##n mix(half##n x, half##n y, half a) { return mix(x, y, (half##n)a); }          \
  OVERLOAD half##n clamp(half##n x, half a, half b) { return clamp(x, (half##n)a, (half##n)b); } \
  OVERLOAD half##n smoothstep(half a, half b, half##n x) { return smoothstep((half##n)a, (half##n)b, x); }
VECTORS(WITH_SCALARS, )

// Those with a second result.
#define SECOND(n, name, space, type, wide, first)               \
  OVERLOAD half##n name(half##n x, space type##n* second) {     \
    wide##n other;                                              \
    const float##n result = name(WIDE(n, x), &other);           \
    *second = convert_##type##n(other);                         \
    return first(result);                                       \
  }
#define SECONDS(n, space)                                                                          \
  SECOND(n, fract, space, half, float, convert_half##n##_rtz)                                      \
  SECOND(n, modf, space, half, float, convert_half##n) SECOND(n, sincos, space, half, float, convert_half##n) \
  SECOND(n, frexp, space, int, int, convert_half##n) SECOND(n, lgamma_r, space, int, int, convert_half##n) \
  OVERLOAD half##n remquo(half##n x, half##n y, space int##n* low_bits) {                          \
    return convert_half##n(remquo(WIDE(n, x), WIDE(n, y), low_bits));                              \
  }
ALL(SECONDS, global) ALL(SECONDS, local) ALL(SECONDS, private)

// A comparison gives what OpenCL asks for: 1 for scalars, and -1 in a short for vectors.
#define TESTS(n, result)                                                                       \
  OVERLOAD result##n isequal(half##n x, half##n y) { return x == y; }                          \
  OVERLOAD result##n isnotequal(half##n x, half##n y) { return x != y; }                       \
  OVERLOAD result##n isgreater(half##n x, half##n y) { return x > y; }                         \
  OVERLOAD result##n isgreaterequal(half##n x, half##n y) { return x >= y; }                   \
  OVERLOAD result##n isless(half##n x, half##n y) { return x < y; }                            \
  OVERLOAD result##n islessequal(half##n x, half##n y) { return x <= y; }                      \
  OVERLOAD result##n islessgreater(half##n x, half##n y) { return (x < y) | (x > y); }         \
  OVERLOAD result##n isordered(half##n x, half##n y) { return (x == x) & (y == y); }           \
  OVERLOAD result##n isunordered(half##n x, half##n y) { return (x != x) | (y != y); }         \
  OVERLOAD result##n isnan(half##n x) { return x != x; }                                       \
  OVERLOAD result##n isinf(half##n x) { return fabs(x) == (half)INFINITY; }                    \
  OVERLOAD result##n isfinite(half##n x) { return fabs(x) < (half)INFINITY; }                  \
  OVERLOAD result##n isnormal(half##n x) { return isfinite(x) & (fabs(x) >= HALF_MIN); }       \
  OVERLOAD result##n signbit(half##n x) { return as_short##n(x) < (short)0; }
TESTS(, int) VECTORS(TESTS, short)

#define GEOMETRY(n)                                                                      \
  OVERLOAD half dot(half##n p, half##n q) { return dot(WIDE(n, p), WIDE(n, q)); }        \
  OVERLOAD half distance(half##n p, half##n q) { return distance(WIDE(n, p), WIDE(n, q)); } \
  OVERLOAD half length(half##n p) { return length(WIDE(n, p)); }                         \
  OF_ONE(n, normalize)
GEOMETRY() GEOMETRY(2) GEOMETRY(3) GEOMETRY(4) OF_TWO(3, cross) OF_TWO(4, cross)

// What only moves halves moves them as integers.
#define LOAD(n, space) \
  OVERLOAD half##n vload##n(size_t i, const space half* p) { return as_half##n(vload##n(i, (const space ushort*)p)); }
#define STORE(n, space) \
  OVERLOAD void vstore##n(half##n x, size_t i, space half* p) { vstore##n(BITS(n, x), i, (space ushort*)p); }
VECTORS(LOAD, global) VECTORS(LOAD, local) VECTORS(LOAD, private) VECTORS(LOAD, constant)
VECTORS(STORE, global) VECTORS(STORE, local) VECTORS(STORE, private)

#define SHUFFLE(n, m)                                                                                \
  OVERLOAD half##n shuffle(half##m x, ushort##n mask) { return as_half##n(shuffle(BITS(m, x), mask)); } \
  OVERLOAD half##n shuffle2(half##m x, half##m y, ushort##n mask) {                                  \
    return as_half##n(shuffle2(BITS(m, x), BITS(m, y), mask));                                       \
  }
#define SHUFFLES(m) SHUFFLE(2, m) SHUFFLE(4, m) SHUFFLE(8, m) SHUFFLE(16, m)
SHUFFLES(2) SHUFFLES(4) SHUFFLES(8) SHUFFLES(16)
