// __half and __half2. The core computes a half as a float, and rounds.
#pragma once

#include <cuda_runtime.h>

#include <type_traits>

struct __half {
  __half() = default;
  template <class T, class = typename std::enable_if<std::is_arithmetic<T>::value>::type>
  __host__ __device__ __half(T number) : __value((_Float16)number) {}
  __host__ __device__ operator float() const { return (float)__value; }

  _Float16 __value;
};

struct __align__(4) __half2 {
  __half2() = default;
  __host__ __device__ __half2(__half low, __half high) : x(low), y(high) {}

  __half x, y;
};

typedef __half half;
typedef __half2 half2;

__HEDDLE_BOTH __half __float2half(float x) { return x; }
__HEDDLE_BOTH __half __float2half_rn(float x) { return x; }
__HEDDLE_BOTH __half __double2half(double x) { return x; }
__HEDDLE_BOTH __half __int2half_rn(int x) { return x; }
__HEDDLE_BOTH float __half2float(__half x) { return x; }
__HEDDLE_BOTH int __half2int_rz(__half x) { return (int)(float)x; }
__HEDDLE_BOTH unsigned short __half_as_ushort(__half x) {
  return __builtin_bit_cast(unsigned short, x);
}
__HEDDLE_BOTH short __half_as_short(__half x) { return __builtin_bit_cast(short, x); }
__HEDDLE_BOTH __half __ushort_as_half(unsigned short x) { return __builtin_bit_cast(__half, x); }
__HEDDLE_BOTH __half __short_as_half(short x) { return __builtin_bit_cast(__half, x); }
__HEDDLE_BOTH __half2 make_half2(__half x, __half y) { return {x, y}; }
__HEDDLE_BOTH __half2 __halves2half2(__half x, __half y) { return {x, y}; }
__HEDDLE_BOTH __half2 __half2half2(__half x) { return {x, x}; }
__HEDDLE_BOTH __half2 __float2half2_rn(float x) { return {x, x}; }
__HEDDLE_BOTH __half2 __floats2half2_rn(float x, float y) { return {x, y}; }
__HEDDLE_BOTH __half2 __float22half2_rn(float2 v) { return {v.x, v.y}; }
__HEDDLE_BOTH __half2 __lowhigh2highlow(__half2 v) { return {v.y, v.x}; }
__HEDDLE_BOTH float2 __half22float2(__half2 v) { return {v.x, v.y}; }
__HEDDLE_BOTH __half __low2half(__half2 v) { return v.x; }
__HEDDLE_BOTH __half __high2half(__half2 v) { return v.y; }
__HEDDLE_BOTH float __low2float(__half2 v) { return v.x; }
__HEDDLE_BOTH float __high2float(__half2 v) { return v.y; }

// A float holds enough bits that rounding twice does no harm. Templates take only halves, so that
// a half with a float is computed as a float.
#define __HEDDLE_FOR_HALVES(Result) \
  template <class Half>             \
  __host__ __device__ typename std::enable_if<std::is_same<Half, __half>::value, Result>::type
#define __HEDDLE_HALF_OPERATOR(op, name, name2)                                                  \
  __HEDDLE_BOTH __half name(__half a, __half b) { return (float)a op(float) b; }                 \
  __HEDDLE_BOTH __half2 name2(__half2 a, __half2 b) { return {name(a.x, b.x), name(a.y, b.y)}; } \
  __HEDDLE_FOR_HALVES(__half) operator op(Half a, Half b) { return name(a, b); }                 \
  __HEDDLE_BOTH __half2 operator op(__half2 a, __half2 b) { return name2(a, b); }                \
  __HEDDLE_BOTH __half& operator op##=(__half & a, __half b) { return a = name(a, b); }          \
  __HEDDLE_BOTH __half2& operator op##=(__half2 & a, __half2 b) { return a = name2(a, b); }
__HEDDLE_HALF_OPERATOR(+, __hadd, __hadd2)
__HEDDLE_HALF_OPERATOR(-, __hsub, __hsub2)
__HEDDLE_HALF_OPERATOR(*, __hmul, __hmul2)
__HEDDLE_HALF_OPERATOR(/, __hdiv, __h2div)
__HEDDLE_FOR_HALVES(__half) operator-(Half a) { return -(float)a; }

#define __HEDDLE_HALF_COMPARISON(name, result)                        \
  __HEDDLE_BOTH bool __h##name(__half a, __half b) { return result; } \
  __HEDDLE_BOTH bool __hb##name##2(__half2 a, __half2 b) {            \
    return __h##name(a.x, b.x) && __h##name(a.y, b.y);                \
  }                                                                   \
  __HEDDLE_BOTH __half2 __h##name##2(__half2 a, __half2 b) {          \
    return {__h##name(a.x, b.x), __h##name(a.y, b.y)};                \
  }
__HEDDLE_HALF_COMPARISON(eq, a == b)
__HEDDLE_HALF_COMPARISON(ne, a<b || a> b)
__HEDDLE_HALF_COMPARISON(lt, a < b)
__HEDDLE_HALF_COMPARISON(le, a <= b)
__HEDDLE_HALF_COMPARISON(gt, a > b)
__HEDDLE_HALF_COMPARISON(ge, a >= b)
__HEDDLE_BOTH bool __hisnan(__half x) { return __builtin_isnan((float)x); }
__HEDDLE_BOTH int __hisinf(__half x) { return __builtin_isinf_sign((float)x); }

#ifdef __CUDACC__
#define __HEDDLE_HALF_FUNCTION(name, name2, function)                  \
  __HEDDLE_DEVICE __half name(__half a) { return function((float)a); } \
  __HEDDLE_DEVICE __half2 name2(__half2 a) { return {name(a.x), name(a.y)}; }
__HEDDLE_HALF_FUNCTION(__hneg, __hneg2, -)
__HEDDLE_HALF_FUNCTION(__habs, __habs2, fabsf)
__HEDDLE_HALF_FUNCTION(hrcp, h2rcp, __frcp_rn)
__HEDDLE_HALF_FUNCTION(hsqrt, h2sqrt, sqrtf)
__HEDDLE_HALF_FUNCTION(hrsqrt, h2rsqrt, rsqrtf)
__HEDDLE_HALF_FUNCTION(hexp, h2exp, expf)
__HEDDLE_HALF_FUNCTION(hexp2, h2exp2, exp2f)
__HEDDLE_HALF_FUNCTION(hexp10, h2exp10, exp10f)
__HEDDLE_HALF_FUNCTION(hlog, h2log, logf)
__HEDDLE_HALF_FUNCTION(hlog2, h2log2, log2f)
__HEDDLE_HALF_FUNCTION(hlog10, h2log10, log10f)
__HEDDLE_HALF_FUNCTION(hsin, h2sin, sinf)
__HEDDLE_HALF_FUNCTION(hcos, h2cos, cosf)
__HEDDLE_HALF_FUNCTION(hceil, h2ceil, ceilf)
__HEDDLE_HALF_FUNCTION(hfloor, h2floor, floorf)
__HEDDLE_HALF_FUNCTION(hrint, h2rint, rintf)
__HEDDLE_HALF_FUNCTION(htrunc, h2trunc, truncf)

__device__ _Float16 __heddle_fma_half(_Float16, _Float16, _Float16) __HEDDLE_HSAIL("fma_f16");
__HEDDLE_DEVICE __half __hfma(__half a, __half b, __half c) {
  return __builtin_bit_cast(__half, __heddle_fma_half(a.__value, b.__value, c.__value));
}
__HEDDLE_DEVICE __half2 __hfma2(__half2 a, __half2 b, __half2 c) {
  return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)};
}
__HEDDLE_DEVICE __half __hmax(__half a, __half b) { return fmaxf(a, b); }
__HEDDLE_DEVICE __half __hmin(__half a, __half b) { return fminf(a, b); }
__HEDDLE_DEVICE __half2 __hmax2(__half2 a, __half2 b) {
  return {__hmax(a.x, b.x), __hmax(a.y, b.y)};
}
__HEDDLE_DEVICE __half2 __hmin2(__half2 a, __half2 b) {
  return {__hmin(a.x, b.x), __hmin(a.y, b.y)};
}
__HEDDLE_DEVICE int __half2int_rn(__half x) { return __float2int_rn(x); }

__HEDDLE_ATOMIC(__half, Add, __heddle_update<unsigned>(at, [x](__half old) { return old + x; }))
__HEDDLE_ATOMIC(__half2, Add, __heddle_update<unsigned>(at, [x](__half2 old) { return old + x; }))
#endif
