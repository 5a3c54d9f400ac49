// The functions whose names start with two underscores and that one thread computes alone.
#pragma once

#include <heddle_device/math.h>

// The special function unit.
__device__ float __sinf(float) __asm__("_Z10native_sinf");
__device__ float __cosf(float) __asm__("_Z10native_cosf");
__device__ float __tanf(float) __asm__("_Z10native_tanf");
__device__ float __expf(float) __asm__("_Z10native_expf");
__device__ float __exp10f(float) __asm__("_Z12native_exp10f");
__device__ float __logf(float) __asm__("_Z10native_logf");
__device__ float __log2f(float) __asm__("_Z11native_log2f");
__device__ float __log10f(float) __asm__("_Z12native_log10f");
__device__ float __powf(float, float) __asm__("_Z11native_powrff");
__device__ float __fdividef(float, float) __asm__("_Z13native_divideff");
__HEDDLE_DEVICE void __sincosf(float x, float* sine, float* cosine) {
  *sine = __sinf(x), *cosine = __cosf(x);
}
__HEDDLE_DEVICE float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }

// Rounded to nearest, and never fused or approximated.
#define __HEDDLE_ROUNDED(T, letter, type)                            \
  __device__ T __##letter##add_rn(T, T) __HEDDLE_HSAIL("add_" type); \
  __device__ T __##letter##sub_rn(T, T) __HEDDLE_HSAIL("sub_" type); \
  __device__ T __##letter##mul_rn(T, T) __HEDDLE_HSAIL("mul_" type); \
  __device__ T __##letter##div_rn(T, T) __HEDDLE_HSAIL("div_" type); \
  __device__ T __##letter##sqrt_rn(T) __HEDDLE_HSAIL("sqrt_" type);  \
  __HEDDLE_DEVICE T __##letter##rcp_rn(T x) { return __##letter##div_rn(1, x); }
__HEDDLE_ROUNDED(float, f, "f32")
__HEDDLE_ROUNDED(double, d, "f64")
__HEDDLE_DEVICE float __fmaf_rn(float x, float y, float z) { return fmaf(x, y, z); }
__HEDDLE_DEVICE double __fma_rn(double x, double y, double z) { return fma(x, y, z); }
__HEDDLE_DEVICE float __frsqrt_rn(float x) { return (float)__drcp_rn(__dsqrt_rn(x)); }

// Conversions, in each of the four directions of rounding.
#define __HEDDLE_CONVERSION(To, name, From, ending, types)               \
  __device__ To name##_rn(From) __HEDDLE_HSAIL("cvt_near" ending types); \
  __device__ To name##_rz(From) __HEDDLE_HSAIL("cvt_zero" ending types); \
  __device__ To name##_ru(From) __HEDDLE_HSAIL("cvt_up" ending types);   \
  __device__ To name##_rd(From) __HEDDLE_HSAIL("cvt_down" ending types);
#define __HEDDLE_CONVERSIONS(Integer, name, type)                                 \
  __HEDDLE_CONVERSION(Integer, __float2##name, float, "i_sat", "_" type "_f32")   \
  __HEDDLE_CONVERSION(Integer, __double2##name, double, "i_sat", "_" type "_f64") \
  __HEDDLE_CONVERSION(float, __##name##2float, Integer, "", "_f32_" type)         \
  __HEDDLE_CONVERSION(double, __##name##2double, Integer, "", "_f64_" type)
__HEDDLE_CONVERSIONS(int, int, "s32")
__HEDDLE_CONVERSIONS(unsigned, uint, "u32")
__HEDDLE_CONVERSIONS(long long, ll, "s64")
__HEDDLE_CONVERSIONS(unsigned long long, ull, "u64")
__HEDDLE_CONVERSION(float, __double2float, double, "", "_f32_f64")

#define __HEDDLE_REINTERPRET(To, name, From) \
  __HEDDLE_DEVICE To name(From x) { return __builtin_bit_cast(To, x); }
__HEDDLE_REINTERPRET(int, __float_as_int, float)
__HEDDLE_REINTERPRET(unsigned, __float_as_uint, float)
__HEDDLE_REINTERPRET(float, __int_as_float, int)
__HEDDLE_REINTERPRET(float, __uint_as_float, unsigned)
__HEDDLE_REINTERPRET(long long, __double_as_longlong, double)
__HEDDLE_REINTERPRET(double, __longlong_as_double, long long)
__HEDDLE_DEVICE int __double2loint(double x) { return (int)__double_as_longlong(x); }
__HEDDLE_DEVICE int __double2hiint(double x) { return (int)(__double_as_longlong(x) >> 32); }
__HEDDLE_DEVICE unsigned long long __heddle_join(unsigned high, unsigned low) {
  return (unsigned long long)high << 32 | low;
}
__HEDDLE_DEVICE double __hiloint2double(int high, int low) {
  return __longlong_as_double(__heddle_join(high, low));
}

// Integers.
__device__ int __mulhi(int, int) __HEDDLE_HSAIL("mulhi_s32");
__device__ unsigned __umulhi(unsigned, unsigned) __HEDDLE_HSAIL("mulhi_u32");
__device__ long long __mul64hi(long long, long long) __HEDDLE_HSAIL("mulhi_s64");
__device__ unsigned long long __umul64hi(unsigned long long, unsigned long long)
    __HEDDLE_HSAIL("mulhi_u64");
__HEDDLE_DEVICE int __mul24(int x, int y) {
  return (unsigned)((int)((unsigned)x << 8) >> 8) * ((int)((unsigned)y << 8) >> 8);
}
__HEDDLE_DEVICE unsigned __umul24(unsigned x, unsigned y) {
  return (x & 0xFFFFFF) * (y & 0xFFFFFF);
}
__HEDDLE_DEVICE int __popc(unsigned x) { return __builtin_popcount(x); }
__HEDDLE_DEVICE int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
__HEDDLE_DEVICE int __clz(int x) { return __builtin_clzg((unsigned)x, 32); }
__HEDDLE_DEVICE int __clzll(long long x) { return __builtin_clzg((unsigned long long)x, 64); }
__HEDDLE_DEVICE int __ffs(int x) { return __builtin_ffs(x); }
__HEDDLE_DEVICE int __ffsll(long long x) { return __builtin_ffsll(x); }
__HEDDLE_DEVICE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
__HEDDLE_DEVICE unsigned long long __brevll(unsigned long long x) {
  return __builtin_bitreverse64(x);
}
__HEDDLE_DEVICE unsigned __sad(int x, int y, unsigned sum) { return sum + max(x, y) - min(x, y); }
__HEDDLE_DEVICE unsigned __usad(unsigned x, unsigned y, unsigned sum) {
  return sum + max(x, y) - min(x, y);
}
__HEDDLE_DEVICE int __hadd(int x, int y) { return (x & y) + ((x ^ y) >> 1); }
__HEDDLE_DEVICE int __rhadd(int x, int y) { return (x | y) - ((x ^ y) >> 1); }
__HEDDLE_DEVICE unsigned __uhadd(unsigned x, unsigned y) { return (x & y) + ((x ^ y) >> 1); }
__HEDDLE_DEVICE unsigned __urhadd(unsigned x, unsigned y) { return (x | y) - ((x ^ y) >> 1); }
__HEDDLE_DEVICE unsigned __funnelshift_l(unsigned low, unsigned high, unsigned by) {
  return __heddle_join(high, low) << (by & 31) >> 32;
}
__HEDDLE_DEVICE unsigned __funnelshift_r(unsigned low, unsigned high, unsigned by) {
  return __heddle_join(high, low) >> (by & 31);
}

__HEDDLE_DEVICE unsigned __byte_perm(unsigned low, unsigned high, unsigned choices) {
  unsigned result = 0;
  for (int i = 0; i < 4; ++i)
    result |= (__heddle_join(high, low) >> 8 * (choices >> 4 * i & 7) & 0xFF) << 8 * i;
  return result;
}
__HEDDLE_DEVICE int __dp4a(int x, int y, int sum) {
  for (int at = 0; at < 32; at += 8) sum += (signed char)(x >> at) * (signed char)(y >> at);
  return sum;
}
__HEDDLE_DEVICE unsigned __dp4a(unsigned x, unsigned y, unsigned sum) {
  for (int at = 0; at < 32; at += 8) sum += (x >> at & 0xFF) * (y >> at & 0xFF);
  return sum;
}

template <class T>
__device__ T __ldg(const T* pointer) {
  return *pointer;
}

__HEDDLE_DEVICE __attribute__((noreturn)) void __trap() { __builtin_trap(); }

__device__ long long clock64() __HEDDLE_HSAIL("clock_u64");
__HEDDLE_DEVICE clock_t clock() { return clock64(); }
