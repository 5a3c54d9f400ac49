// What else of OpenCL C 2.0 the programs that launch kernels commonly use.
#include "builtins.h"

uint given_size_x(void) HSAIL("workgroupsize_u32 0");
uint given_size_y(void) HSAIL("workgroupsize_u32 1");
uint given_size_z(void) HSAIL("workgroupsize_u32 2");
uint flat_place_in_group(void) HSAIL("currentworkitemflatid_u32");
uint flat_place_in_grid(void) HSAIL("workitemflatabsid_u32");

OVERLOAD size_t get_enqueued_local_size(uint d) {
  return d == 0 ? given_size_x() : d == 1 ? given_size_y() : d == 2 ? given_size_z() : 1;
}
OVERLOAD size_t get_local_linear_id(void) { return flat_place_in_group(); }
OVERLOAD size_t get_global_linear_id(void) { return flat_place_in_grid(); }

static void fence_for(memory_order order, memory_scope scope) {
  if (order == memory_order_relaxed) return;
  const bool is_wide = scope == memory_scope_device || scope == memory_scope_all_svm_devices;
  mem_fence(is_wide ? CLK_GLOBAL_MEM_FENCE : CLK_LOCAL_MEM_FENCE);
}

OVERLOAD void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order, memory_scope scope) {
  fence_for(order, scope);
}
OVERLOAD void work_group_barrier(cl_mem_fence_flags flags) { barrier(flags); }
OVERLOAD void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
  fence_for(memory_order_release, scope);
  barrier(flags);
  fence_for(memory_order_acquire, scope);
}

// An operation that is not relaxed has a fence on each side. The last arguments are its own.
#define ORDERED(type, name, parameters, operation, ...)                                             \
  OVERLOAD type name##_explicit(LIST parameters, memory_order order, memory_scope scope) {          \
    fence_for(order, scope);                                                                        \
    const type result = operation;                                                                  \
    fence_for(order, scope);                                                                        \
    return result;                                                                                  \
  }                                                                                                 \
  OVERLOAD type name##_explicit(LIST parameters, memory_order order) {                              \
    return name##_explicit(__VA_ARGS__, order, memory_scope_device);                                \
  }                                                                                                 \
  OVERLOAD type name(LIST parameters) { return name##_explicit(__VA_ARGS__, memory_order_seq_cst); }
#define LIST(...) __VA_ARGS__

#define UPDATE(type, name)                                                    \
  ORDERED(type, atomic_##name, (volatile atomic_##type* p, type x),          \
          __opencl_atomic_##name(p, x, memory_order_relaxed, memory_scope_device), p, x)

#define SWAP(type, name)                                                                              \
  OVERLOAD bool name##_explicit(volatile atomic_##type* p, type* expected, type x, memory_order order, \
                                memory_order otherwise, memory_scope scope) {                         \
    fence_for(order, scope);                                                                          \
    const type wanted = *expected;                                                                    \
    *expected = __sync_val_compare_and_swap((volatile type*)p, wanted, x);                            \
    fence_for(order, scope);                                                                          \
    return *expected == wanted;                                                                       \
  }                                                                                                   \
  OVERLOAD bool name##_explicit(volatile atomic_##type* p, type* expected, type x, memory_order order, \
                                memory_order otherwise) {                                             \
    return name##_explicit(p, expected, x, order, otherwise, memory_scope_device);                    \
  }                                                                                                   \
  OVERLOAD bool name(volatile atomic_##type* p, type* expected, type x) {                             \
    return name##_explicit(p, expected, x, memory_order_seq_cst, memory_order_seq_cst);               \
  }

#define ATOMICS(type)                                                                                 \
  UPDATE(type, fetch_add) UPDATE(type, fetch_sub) UPDATE(type, fetch_min) UPDATE(type, fetch_max)     \
  UPDATE(type, fetch_and) UPDATE(type, fetch_or) UPDATE(type, fetch_xor) UPDATE(type, exchange)       \
  SWAP(type, atomic_compare_exchange_strong) SWAP(type, atomic_compare_exchange_weak)                 \
  ORDERED(type, atomic_load, (volatile atomic_##type* p), *(volatile type*)p, p)                      \
  OVERLOAD void atomic_init(volatile atomic_##type* p, type x) { *(volatile type*)p = x; }            \
  OVERLOAD void atomic_store_explicit(volatile atomic_##type* p, type x, memory_order order,          \
                                      memory_scope scope) {                                           \
    fence_for(order, scope);                                                                          \
    atomic_init(p, x);                                                                                \
    fence_for(order, scope);                                                                          \
  }                                                                                                   \
  OVERLOAD void atomic_store_explicit(volatile atomic_##type* p, type x, memory_order order) {        \
    atomic_store_explicit(p, x, order, memory_scope_device);                                          \
  }                                                                                                   \
  OVERLOAD void atomic_store(volatile atomic_##type* p, type x) {                                     \
    atomic_store_explicit(p, x, memory_order_seq_cst);                                                \
  }

ATOMICS(int)
ATOMICS(uint)
