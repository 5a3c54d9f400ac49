// char1 to double4, their make_ functions, and dim3.
#pragma once

#include <host_defines.h>

#define __HEDDLE_VECTOR(name, alignment, members, parameters, ...) \
  typedef struct __align__(alignment) name {                       \
    members;                                                       \
  } name;                                                          \
  __HEDDLE_BOTH name make_##name parameters {                      \
    name made = {__VA_ARGS__};                                     \
    return made;                                                   \
  }
#define __HEDDLE_VECTORS(name, type)                                                         \
  __HEDDLE_VECTOR(name##1, sizeof(type), type x, (type x), x)                                \
  __HEDDLE_VECTOR(name##2, 2 * sizeof(type), type x; type y, (type x, type y), x, y)         \
  __HEDDLE_VECTOR(name##3, sizeof(type), type x; type y;                                     \
                  type z, (type x, type y, type z), x, y, z)                                 \
  __HEDDLE_VECTOR(name##4, sizeof(type) < 4 ? 4 * sizeof(type) : 16, type x; type y; type z; \
                  type w, (type x, type y, type z, type w), x, y, z, w)

__HEDDLE_VECTORS(char, signed char)
__HEDDLE_VECTORS(uchar, unsigned char)
__HEDDLE_VECTORS(short, short)
__HEDDLE_VECTORS(ushort, unsigned short)
__HEDDLE_VECTORS(int, int)
__HEDDLE_VECTORS(uint, unsigned)
__HEDDLE_VECTORS(long, long)
__HEDDLE_VECTORS(ulong, unsigned long)
__HEDDLE_VECTORS(longlong, long long)
__HEDDLE_VECTORS(ulonglong, unsigned long long)
__HEDDLE_VECTORS(float, float)
__HEDDLE_VECTORS(double, double)

#ifndef __cplusplus
typedef struct dim3 {
  unsigned x, y, z;
} dim3;
#else
struct dim3 {
  __host__ __device__ constexpr dim3(unsigned width = 1, unsigned height = 1, unsigned depth = 1)
      : x(width), y(height), z(depth) {}
  __host__ __device__ constexpr dim3(uint3 sizes) : x(sizes.x), y(sizes.y), z(sizes.z) {}
  __host__ __device__ constexpr operator uint3() const { return {x, y, z}; }

  unsigned x, y, z;
};
#endif
