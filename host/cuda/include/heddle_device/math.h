// The C library on the device: its math functions, printf, assert and memcpy.
#pragma once

#include <host_defines.h>

// clang's own headers give each function its overloads, and its name in std.
#include <__clang_cuda_math_forward_declares.h>

#include <assert.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

extern "C" {
__device__ int printf(const char* format, ...);
__device__ void* malloc(size_t) __attribute__((nothrow)) __asm__(
    "malloc, which Heddle lacks: allocate with cudaMalloc on the host");
__device__ inline void free(void*) __attribute__((nothrow)) {}
// Its operand is a TrapCause of isa/encoding.h.
__device__ void __cuda_trap(unsigned cause);
}

#include <math.h>
#include <stdlib.h>

#include <cmath>
#include <cstdlib>

// The driver takes a line that starts like this out of the output, for its message.
__HEDDLE_DEVICE void __assert_fail(const char* condition, const char*, unsigned, const char*) {
  printf("\1%s\n", condition);
  __cuda_trap(0xF4);
}
__HEDDLE_DEVICE void* memcpy(void* to, const void* from, size_t bytes) {
  return __builtin_memcpy(to, from, bytes);
}
__HEDDLE_DEVICE void* memset(void* to, int byte, size_t bytes) {
  return __builtin_memset(to, byte, bytes);
}

// The translator gives these OpenCL's functions of the same names.
#define __HEDDLE_LIBRARY(result, name, ...) \
  extern "C" __device__ __attribute__((const)) result name(__VA_ARGS__);
#define __HEDDLE_UNARY(name) \
  __HEDDLE_LIBRARY(float, name##f, float) __HEDDLE_LIBRARY(double, name, double)
#define __HEDDLE_BINARY(name) \
  __HEDDLE_LIBRARY(float, name##f, float, float) __HEDDLE_LIBRARY(double, name, double, double)
__HEDDLE_UNARY(acos)
__HEDDLE_UNARY(acosh)
__HEDDLE_UNARY(asin)
__HEDDLE_UNARY(asinh)
__HEDDLE_UNARY(atan)
__HEDDLE_UNARY(atanh)
__HEDDLE_UNARY(cbrt)
__HEDDLE_UNARY(cos)
__HEDDLE_UNARY(cosh)
__HEDDLE_UNARY(cospi)
__HEDDLE_UNARY(erf)
__HEDDLE_UNARY(erfc)
__HEDDLE_UNARY(exp)
__HEDDLE_UNARY(exp10)
__HEDDLE_UNARY(exp2)
__HEDDLE_UNARY(expm1)
__HEDDLE_UNARY(lgamma)
__HEDDLE_UNARY(log)
__HEDDLE_UNARY(log10)
__HEDDLE_UNARY(log1p)
__HEDDLE_UNARY(log2)
__HEDDLE_UNARY(logb)
__HEDDLE_UNARY(rsqrt)
__HEDDLE_UNARY(sin)
__HEDDLE_UNARY(sinh)
__HEDDLE_UNARY(sinpi)
__HEDDLE_UNARY(sqrt)
__HEDDLE_UNARY(tan)
__HEDDLE_UNARY(tanh)
__HEDDLE_UNARY(tgamma)
__HEDDLE_BINARY(atan2)
__HEDDLE_BINARY(fdim)
__HEDDLE_BINARY(fmod)
__HEDDLE_BINARY(hypot)
__HEDDLE_BINARY(nextafter)
__HEDDLE_BINARY(pow)
__HEDDLE_BINARY(remainder)

// What has one body for floats, whose names end in `f`, and for doubles.
#define __HEDDLE_MATH(T, f)                                                                        \
  __HEDDLE_LIBRARY(int, ilogb##f, T)                                                               \
  __HEDDLE_LIBRARY(T, ldexp##f, T, int)                                                            \
  extern "C" __device__ T frexp##f(T, int*);                                                       \
  extern "C" __device__ T remquo##f(T, T, int*);                                                   \
  __HEDDLE_DEVICE T ceil##f(T x) { return __builtin_ceil##f(x); }                                  \
  __HEDDLE_DEVICE T fabs##f(T x) { return __builtin_fabs##f(x); }                                  \
  __HEDDLE_DEVICE T floor##f(T x) { return __builtin_floor##f(x); }                                \
  __HEDDLE_DEVICE T nearbyint##f(T x) { return __builtin_nearbyint##f(x); }                        \
  __HEDDLE_DEVICE T rint##f(T x) { return __builtin_rint##f(x); }                                  \
  __HEDDLE_DEVICE T round##f(T x) { return __builtin_round##f(x); }                                \
  __HEDDLE_DEVICE T trunc##f(T x) { return __builtin_trunc##f(x); }                                \
  __HEDDLE_DEVICE T copysign##f(T x, T y) { return __builtin_copysign##f(x, y); }                  \
  __HEDDLE_DEVICE T fmax##f(T x, T y) { return __builtin_fmax##f(x, y); }                          \
  __HEDDLE_DEVICE T fmin##f(T x, T y) { return __builtin_fmin##f(x, y); }                          \
  __HEDDLE_DEVICE T fma##f(T x, T y, T z) { return __builtin_fma##f(x, y, z); }                    \
  __HEDDLE_DEVICE T nan##f(const char*) { return __builtin_nan##f(""); }                           \
  __HEDDLE_DEVICE long lrint##f(T x) { return (long)rint##f(x); }                                  \
  __HEDDLE_DEVICE long lround##f(T x) { return (long)round##f(x); }                                \
  __HEDDLE_DEVICE long long llrint##f(T x) { return lrint##f(x); }                                 \
  __HEDDLE_DEVICE long long llround##f(T x) { return lround##f(x); }                               \
  __HEDDLE_DEVICE T scalbn##f(T x, int n) { return ldexp##f(x, n); }                               \
  __HEDDLE_DEVICE T scalbln##f(T x, long n) {                                                      \
    return ldexp##f(x, n > 9999 ? 9999 : n < -9999 ? -9999 : (int)n);                              \
  }                                                                                                \
  __HEDDLE_DEVICE T modf##f(T x, T* whole) {                                                       \
    *whole = trunc##f(x);                                                                          \
    return copysign##f(__builtin_isinf(x) ? 0 : x - *whole, x);                                    \
  }                                                                                                \
  __HEDDLE_DEVICE T powi##f(T x, int n) { return n == 2 ? x * x : pow##f(x, (T)n); }               \
  __HEDDLE_DEVICE void sincos##f(T x, T* sine, T* cosine) {                                        \
    *sine = sin##f(x), *cosine = cos##f(x);                                                        \
  }                                                                                                \
  __HEDDLE_DEVICE void sincospi##f(T x, T* sine, T* cosine) {                                      \
    *sine = sinpi##f(x), *cosine = cospi##f(x);                                                    \
  }                                                                                                \
  __HEDDLE_DEVICE T rcbrt##f(T x) { return 1 / cbrt##f(x); }                                       \
  __HEDDLE_DEVICE T rhypot##f(T x, T y) { return 1 / hypot##f(x, y); }                             \
  __HEDDLE_DEVICE T norm3d##f(T x, T y, T z) { return hypot##f(hypot##f(x, y), z); }               \
  __HEDDLE_DEVICE T norm4d##f(T x, T y, T z, T w) {                                                \
    return hypot##f(hypot##f(x, y), hypot##f(z, w));                                               \
  }                                                                                                \
  __HEDDLE_DEVICE T rnorm3d##f(T x, T y, T z) { return 1 / norm3d##f(x, y, z); }                   \
  __HEDDLE_DEVICE T normcdf##f(T x) { return erfc##f(x * (T) - M_SQRT1_2) / 2; }                   \
  __HEDDLE_DEVICE T erfcinv##f(T y) { return __heddle_invert_error<T>(1 - y, y < 1 ? y : 2 - y); } \
  __HEDDLE_DEVICE T erfinv##f(T y) { return __heddle_invert_error<T>(y, 1 - fabs##f(y)); }         \
  __HEDDLE_DEVICE T normcdfinv##f(T p) { return (T) - M_SQRT2 * erfcinv##f(2 * p); }               \
  __HEDDLE_DEVICE int __isnan##f(T x) { return __builtin_isnan(x); }                               \
  __HEDDLE_DEVICE int __isinf##f(T x) { return __builtin_isinf(x); }                               \
  __HEDDLE_DEVICE int __finite##f(T x) { return __builtin_isfinite(x); }                           \
  __HEDDLE_DEVICE int __signbit##f(T x) { return __builtin_signbit(x); }

// The x whose erf is y. `tail` is 1 - |y|, without the rounding. Newton's method starts from
// Winitzki's approximation.
template <class T>
__device__ T __heddle_invert_error(T y, T tail) {
  if (!(tail > 0)) return tail == 0 ? y * (T)INFINITY : (T)NAN;
  const bool is_central = tail > (T)0.5;
  const T shape = (T)0.147, logarithm = log(tail * (2 - tail));
  const T middle = (T)M_2_PI / shape + logarithm / 2;
  T x = is_central ? fabs(y) / (T)M_2_SQRTPI
                   : sqrt(sqrt(middle * middle - logarithm / shape) - middle);
#pragma nounroll
  for (int step = 0; step < 5; ++step) {
    const T slope = (T)M_2_SQRTPI * exp(-x * x), rest = erfc(x);
    x += (is_central ? fabs(y) - erf(x) : log(rest / tail) * rest) / slope;
  }
  return copysign(x, y);
}

__HEDDLE_MATH(float, f)
__HEDDLE_MATH(double, )

__HEDDLE_DEVICE int __isfinited(double x) { return __finite(x); }
__HEDDLE_DEVICE int __signbitd(double x) { return __signbit(x); }
__HEDDLE_DEVICE int abs(int x) { return x < 0 ? -x : x; }
__HEDDLE_DEVICE long labs(long x) { return x < 0 ? -x : x; }
__HEDDLE_DEVICE long long llabs(long long x) { return labs(x); }
__HEDDLE_DEVICE float fdividef(float x, float y) { return x / y; }

// The overloads for floats that clang's header leaves out.
#define __HEDDLE_OVERLOAD_1(name) \
  __HEDDLE_DEVICE decltype(name##f(0)) name(float x) { return name##f(x); }
#define __HEDDLE_OVERLOAD_2(name, Second) \
  __HEDDLE_DEVICE float name(float x, Second y) { return name##f(x, y); }
__HEDDLE_OVERLOAD_1(acosh)
__HEDDLE_OVERLOAD_1(asinh)
__HEDDLE_OVERLOAD_1(atanh)
__HEDDLE_OVERLOAD_1(cbrt)
__HEDDLE_OVERLOAD_1(erf)
__HEDDLE_OVERLOAD_1(erfc)
__HEDDLE_OVERLOAD_1(exp10)
__HEDDLE_OVERLOAD_1(exp2)
__HEDDLE_OVERLOAD_1(expm1)
__HEDDLE_OVERLOAD_1(ilogb)
__HEDDLE_OVERLOAD_1(lgamma)
__HEDDLE_OVERLOAD_1(llrint)
__HEDDLE_OVERLOAD_1(llround)
__HEDDLE_OVERLOAD_1(log1p)
__HEDDLE_OVERLOAD_1(log2)
__HEDDLE_OVERLOAD_1(logb)
__HEDDLE_OVERLOAD_1(lrint)
__HEDDLE_OVERLOAD_1(lround)
__HEDDLE_OVERLOAD_1(nearbyint)
__HEDDLE_OVERLOAD_1(rint)
__HEDDLE_OVERLOAD_1(round)
__HEDDLE_OVERLOAD_1(rsqrt)
__HEDDLE_OVERLOAD_1(tgamma)
__HEDDLE_OVERLOAD_1(trunc)
__HEDDLE_OVERLOAD_2(copysign, float)
__HEDDLE_OVERLOAD_2(fdim, float)
__HEDDLE_OVERLOAD_2(fmax, float)
__HEDDLE_OVERLOAD_2(fmin, float)
__HEDDLE_OVERLOAD_2(hypot, float)
__HEDDLE_OVERLOAD_2(nextafter, float)
__HEDDLE_OVERLOAD_2(remainder, float)
__HEDDLE_OVERLOAD_2(scalbn, int)
__HEDDLE_OVERLOAD_2(scalbln, long)
__HEDDLE_DEVICE float fma(float x, float y, float z) { return fmaf(x, y, z); }
__HEDDLE_DEVICE void sincos(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }
static __inline__ __host__ float rsqrtf(float x) { return 1 / sqrtf(x); }
static __inline__ __host__ double rsqrt(double x) { return 1 / sqrt(x); }

#include <__clang_cuda_cmath.h>

// Of two kinds of number, min and max give the kind that their sum has.
#define __HEDDLE_EXTREMES(A, B, lesser, greater)    \
  __HEDDLE_BOTH decltype(A() + B()) min(A a, B b) { \
    const decltype(a + b) x = a, y = b;             \
    return lesser;                                  \
  }                                                 \
  __HEDDLE_BOTH decltype(A() + B()) max(A a, B b) { \
    const decltype(a + b) x = a, y = b;             \
    return greater;                                 \
  }
#define __HEDDLE_MIXED_EXTREMES(A, B, ...) \
  __HEDDLE_EXTREMES(A, A, __VA_ARGS__)     \
  __HEDDLE_EXTREMES(A, B, __VA_ARGS__)     \
  __HEDDLE_EXTREMES(B, A, __VA_ARGS__) __HEDDLE_EXTREMES(B, B, __VA_ARGS__)
typedef unsigned long __heddle_ulong;
typedef long long __heddle_llong;
typedef unsigned long long __heddle_ullong;
__HEDDLE_MIXED_EXTREMES(int, unsigned, x<y ? x : y, x> y ? x : y)
__HEDDLE_MIXED_EXTREMES(long, __heddle_ulong, x<y ? x : y, x> y ? x : y)
__HEDDLE_MIXED_EXTREMES(__heddle_llong, __heddle_ullong, x<y ? x : y, x> y ? x : y)
__HEDDLE_MIXED_EXTREMES(float, double, fmin(x, y), fmax(x, y))
__HEDDLE_BOTH unsigned umin(unsigned x, unsigned y) { return min(x, y); }
__HEDDLE_BOTH unsigned umax(unsigned x, unsigned y) { return max(x, y); }

#include <__clang_cuda_complex_builtins.h>

#include <new>
