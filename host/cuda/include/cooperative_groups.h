// Cooperative groups within a block: the block itself, tiles of a warp, and a warp's active lanes.
#pragma once

#include <cuda_runtime.h>

namespace cooperative_groups {

class thread_group {
 public:
  __device__ thread_group(unsigned rank, unsigned size, bool is_block)
      : rank_(rank), size_(size), is_block_(is_block) {}

  __device__ unsigned thread_rank() const { return rank_; }
  __device__ unsigned size() const { return size_; }
  __device__ unsigned num_threads() const { return size_; }
  __device__ void sync() const { is_block_ ? __syncthreads() : __syncwarp(); }

 private:
  unsigned rank_, size_;
  bool is_block_;
};

struct thread_block : thread_group {
  __device__ thread_block() : thread_group(thread_rank(), size(), true) {}

  static __device__ unsigned thread_rank() {
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  }
  static __device__ unsigned size() { return blockDim.x * blockDim.y * blockDim.z; }
  static __device__ void sync() { __syncthreads(); }
  static __device__ dim3 group_index() { return blockIdx; }
  static __device__ dim3 thread_index() { return threadIdx; }
  static __device__ dim3 group_dim() { return blockDim; }
  static __device__ dim3 dim_threads() { return blockDim; }
};

// Some of the lanes of a warp.
class coalesced_group : public thread_group {
 public:
  explicit __device__ coalesced_group(unsigned lanes)
      : thread_group(__popc(lanes & ((1U << __heddle_lane()) - 1)), __popc(lanes), false),
        lanes_(lanes) {}

  template <class T>
  __device__ T shfl(T x, unsigned rank) const {
    unsigned later = lanes_;
    for (rank %= size(); rank > 0; --rank) later &= later - 1;
    return __shfl(x, __ffs(later) - 1);
  }
  template <class T>
  __device__ T shfl_up(T x, unsigned n) const {
    return shfl(x, thread_rank() - (n <= thread_rank() ? n : 0));
  }
  template <class T>
  __device__ T shfl_down(T x, unsigned n) const {
    return shfl(x, thread_rank() + (n < size() - thread_rank() ? n : 0));
  }
  __device__ int any(int vote) const { return __any_sync(lanes_, vote); }
  __device__ int all(int vote) const { return __all_sync(lanes_, vote); }

 private:
  unsigned lanes_;
};

template <unsigned width, class Parent = void>
class thread_block_tile : public thread_group {
  static_assert(width <= 32 && (width & (width - 1)) == 0,
                "a tile has 1, 2, 4, 8, 16 or 32 threads");

 public:
  __device__ thread_block_tile(unsigned parent_rank, unsigned parent_size)
      : thread_group(parent_rank % width, width, false),
        rank_(parent_rank / width),
        tiles_((parent_size + width - 1) / width) {
    __heddle_require_width(width);
  }
  template <class Other>
  __device__ thread_block_tile(const thread_block_tile<width, Other>& other)
      : thread_group(other), rank_(other.meta_group_rank()), tiles_(other.meta_group_size()) {}

  static __device__ constexpr unsigned size() { return width; }
  static __device__ constexpr unsigned num_threads() { return width; }
  static __device__ void sync() { __syncwarp(); }
  __device__ unsigned meta_group_rank() const { return rank_; }
  __device__ unsigned meta_group_size() const { return tiles_; }

  template <class T>
  __device__ T shfl(T x, int rank) const {
    return __shfl(x, rank, width);
  }
  template <class T>
  __device__ T shfl_up(T x, unsigned n) const {
    return __shfl_up(x, n, width);
  }
  template <class T>
  __device__ T shfl_down(T x, unsigned n) const {
    return __shfl_down(x, n, width);
  }
  template <class T>
  __device__ T shfl_xor(T x, int bits) const {
    return __shfl_xor(x, bits, width);
  }
  template <class T>
  __device__ unsigned match_any(T x) const {
    return own(__match_any_sync(~0U, x));
  }
  __device__ unsigned ballot(int vote) const { return own(__ballot(vote)); }
  __device__ int any(int vote) const { return ballot(vote) != 0; }
  __device__ int all(int vote) const { return !any(!vote); }

 private:
  static __device__ unsigned own(unsigned lanes) {
    return lanes >> (__heddle_lane() & -width) & ~0U >> (32 - width);
  }

  unsigned rank_, tiles_;
};

__HEDDLE_DEVICE thread_block this_thread_block() { return {}; }
__HEDDLE_DEVICE coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }
__HEDDLE_DEVICE thread_block_tile<1> this_thread() { return {0, 1}; }

template <unsigned width, class Parent>
__device__ thread_block_tile<width, Parent> tiled_partition(const Parent& parent) {
  return {parent.thread_rank(), parent.size()};
}
__HEDDLE_DEVICE thread_group tiled_partition(const thread_group& parent, unsigned width) {
  __heddle_require_width(width);
  return {parent.thread_rank() & (width - 1), width, false};
}

template <class Group>
__device__ void sync(const Group& group) {
  group.sync();
}
template <class Group>
__device__ unsigned thread_rank(const Group& group) {
  return group.thread_rank();
}
template <class Group>
__device__ unsigned group_size(const Group& group) {
  return group.size();
}

#define __HEDDLE_OPERATION(name, result)                       \
  template <class T>                                           \
  struct name {                                                \
    __device__ T operator()(T a, T b) const { return result; } \
  };
__HEDDLE_OPERATION(plus, a + b)
__HEDDLE_OPERATION(less, b < a ? b : a)
__HEDDLE_OPERATION(greater, a < b ? b : a)
__HEDDLE_OPERATION(bit_and, a& b)
__HEDDLE_OPERATION(bit_or, a | b)
__HEDDLE_OPERATION(bit_xor, a ^ b)

template <class Group, class T, class Operation = plus<T>>
__device__ T inclusive_scan(const Group& group, T x, Operation operation = {}) {
  for (unsigned distance = 1; distance < group.size(); distance *= 2) {
    const T earlier = group.shfl_up(x, distance);
    if (group.thread_rank() >= distance) x = operation(earlier, x);
  }
  return x;
}
template <class Group, class T, class Operation = plus<T>>
__device__ T exclusive_scan(const Group& group, T x, Operation operation = {}) {
  const T earlier = group.shfl_up(inclusive_scan(group, x, operation), 1);
  return group.thread_rank() == 0 ? T{} : earlier;
}
template <class Group, class T, class Operation>
__device__ T reduce(const Group& group, T x, Operation operation) {
  return group.shfl(inclusive_scan(group, x, operation), group.size() - 1);
}

}  // namespace cooperative_groups
