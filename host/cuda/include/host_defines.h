// CUDA's qualifiers. To a compiler of plain C or C++ they mean nothing.
#pragma once

#ifdef __CUDACC__
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
// The runtime finds the tag in the variable's mangled name.
#define __managed__ __attribute__((device, abi_tag("managed")))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#else
#define __host__
#define __device__
#define __global__
#define __shared__
#define __constant__
#define __managed__
#define __launch_bounds__(...)
#endif

#define __grid_constant__
#define __forceinline__ __inline__ __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define CUDARTAPI
#define CUDART_CB

// Heddle's own functions, for the device and for both sides.
#define __HEDDLE_DEVICE static __inline__ __device__
#define __HEDDLE_BOTH static __inline__ __host__ __device__
// Declares a function that stands for one HSAIL instruction, as in firmware/builtins.
#define __HEDDLE_HSAIL(instruction) __asm__("hsail " instruction)

// A parameter's default, which C does without.
#ifdef __cplusplus
#define __HEDDLE_OR(value) = value
#else
#define __HEDDLE_OR(value)
#endif
