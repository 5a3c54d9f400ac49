// Where a thread lies, and what it does together with its warp or its block.
#pragma once

#include <heddle_device/atomics.h>
#include <heddle_device/intrinsics.h>
#include <vector_types.h>

// The translator defines these.
extern const __device__ uint3 threadIdx, blockIdx;
extern const __device__ dim3 blockDim, gridDim;
extern const __device__ int warpSize;

__device__ void __heddle_barrier(unsigned fences) __asm__("_Z7barrierj");
// clang has a built-in function of this name.
#define __syncthreads __heddle_syncthreads
__HEDDLE_DEVICE void __syncthreads() { __heddle_barrier(3); }

__device__ unsigned __heddle_core_lane() __HEDDLE_HSAIL("laneid_u32");
__device__ unsigned long __heddle_lanes_where(bool) __HEDDLE_HSAIL("activelanemask_v4_b64_b1");
__device__ unsigned __heddle_word_of_lane(unsigned word, unsigned lane)
    __HEDDLE_HSAIL("activelanepermute_b32 0, 0");
__device__ void __heddle_wait_for_warp() __HEDDLE_HSAIL("wavebarrier");
__device__ unsigned __heddle_core_lanes() __HEDDLE_HSAIL("mov_u32 WAVESIZE");

// A warp of 64 lanes is two of CUDA's.
__HEDDLE_DEVICE unsigned __heddle_first_lane() {
  return __heddle_core_lanes() > 32 ? __heddle_core_lane() & 32 : 0;
}
__HEDDLE_DEVICE unsigned __heddle_lane() { return __heddle_core_lane() - __heddle_first_lane(); }
__HEDDLE_DEVICE void __heddle_require_width(int width) {
  if (width > warpSize) __cuda_trap(0xF0);
}

// The lanes that reach one of these together are those of its mask, so a mask only selects votes.
__HEDDLE_DEVICE void __syncwarp(unsigned = ~0U) { __heddle_wait_for_warp(); }
__HEDDLE_DEVICE unsigned __ballot(int vote) {
  return __heddle_lanes_where(vote != 0) >> __heddle_first_lane();
}
__HEDDLE_DEVICE unsigned __activemask() { return __ballot(1); }
__HEDDLE_DEVICE unsigned __ballot_sync(unsigned mask, int vote) { return __ballot(vote) & mask; }
__HEDDLE_DEVICE int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
__HEDDLE_DEVICE int __all_sync(unsigned mask, int vote) { return !__any_sync(mask, !vote); }
__HEDDLE_DEVICE int __uni_sync(unsigned mask, int vote) {
  return __all_sync(mask, vote) | __all_sync(mask, !vote);
}
__HEDDLE_DEVICE int __any(int vote) { return __any_sync(~0U, vote); }
__HEDDLE_DEVICE int __all(int vote) { return __all_sync(~0U, vote); }

// `place` counts from the first lane of the thread's own `width`.
template <class T>
__device__ T __heddle_shuffle(T x, unsigned place, int width) {
  __heddle_require_width(width);
  unsigned words[(sizeof x + 3) / 4] = {};
  __builtin_memcpy(words, &x, sizeof x);
#pragma unroll
  for (unsigned& word : words)
    word = __heddle_word_of_lane(word, (__heddle_core_lane() & -width) + place);
  __builtin_memcpy(&x, words, sizeof x);
  return x;
}

// A lane whose source lies beyond its `width` keeps its own value.
#define __HEDDLE_SHUFFLE(name, Distance, source)                              \
  template <class T>                                                          \
  __device__ T name(T x, Distance n, int width = warpSize) {                  \
    const unsigned own = __heddle_core_lane() & (width - 1);                  \
    return __heddle_shuffle(x, source, width);                                \
  }                                                                           \
  template <class T>                                                          \
  __device__ T name##_sync(unsigned, T x, Distance n, int width = warpSize) { \
    return name(x, n, width);                                                 \
  }
__HEDDLE_SHUFFLE(__shfl, int, n&(width - 1))
__HEDDLE_SHUFFLE(__shfl_up, unsigned, own < n ? own : own - n)
__HEDDLE_SHUFFLE(__shfl_down, unsigned, n < width - own ? own + n : own)
// Here a lane can reach the parts before its own.
__HEDDLE_SHUFFLE(__shfl_xor, int,
                 (__heddle_lane() ^ n) > (__heddle_lane() | (width - 1))
                     ? own
                     : (__heddle_lane() ^ n) - (__heddle_lane() - own))

template <class T>
__device__ unsigned __match_any_sync(unsigned mask, T x) {
  unsigned equal = 0;
  for (int lane = 0; lane < warpSize; ++lane) {
    const T other = __shfl(x, lane);
    equal |= unsigned(__builtin_memcmp(&other, &x, sizeof x) == 0) << lane;
  }
  return equal & mask & __activemask();
}
template <class T>
__device__ unsigned __match_all_sync(unsigned mask, T x, int* all) {
  *all = __match_any_sync(mask, x) == (mask & __activemask());
  return *all ? mask : 0;
}

__HEDDLE_DEVICE int __syncthreads_count(int vote) {
  __shared__ int votes;
  __syncthreads();
  votes = 0;
  __syncthreads();
  if (vote) atomicAdd(&votes, 1);
  __syncthreads();
  return votes;
}
__HEDDLE_DEVICE int __syncthreads_or(int vote) { return __syncthreads_count(vote) != 0; }
__HEDDLE_DEVICE int __syncthreads_and(int vote) { return !__syncthreads_or(!vote); }
