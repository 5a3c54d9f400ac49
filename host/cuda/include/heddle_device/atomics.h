// Atomics and fences. An atomic orders no other access.
#pragma once

#include <host_defines.h>

__device__ void __threadfence_block() __HEDDLE_HSAIL("memfence_scar_wg");
__device__ void __threadfence() __HEDDLE_HSAIL("memfence_scar_agent");
__HEDDLE_DEVICE void __threadfence_system() { __threadfence(); }

// Each function has a form for a block and one for the system, which do the same.
#define __HEDDLE_ATOMIC(T, name, result)                                             \
  __HEDDLE_DEVICE T atomic##name(T* at, T x) { return result; }                      \
  __HEDDLE_DEVICE T atomic##name##_block(T* at, T x) { return atomic##name(at, x); } \
  __HEDDLE_DEVICE T atomic##name##_system(T* at, T x) { return atomic##name(at, x); }

#define __HEDDLE_INTEGER_ATOMICS(T)                                                           \
  __HEDDLE_ATOMIC(T, Add, __atomic_fetch_add(at, x, __ATOMIC_RELAXED))                        \
  __HEDDLE_ATOMIC(T, Sub, __atomic_fetch_sub(at, x, __ATOMIC_RELAXED))                        \
  __HEDDLE_ATOMIC(T, Min, __atomic_fetch_min(at, x, __ATOMIC_RELAXED))                        \
  __HEDDLE_ATOMIC(T, Max, __atomic_fetch_max(at, x, __ATOMIC_RELAXED))                        \
  __HEDDLE_ATOMIC(T, And, __atomic_fetch_and(at, x, __ATOMIC_RELAXED))                        \
  __HEDDLE_ATOMIC(T, Or, __atomic_fetch_or(at, x, __ATOMIC_RELAXED))                          \
  __HEDDLE_ATOMIC(T, Xor, __atomic_fetch_xor(at, x, __ATOMIC_RELAXED))                        \
  __HEDDLE_ATOMIC(T, Exch, __atomic_exchange_n(at, x, __ATOMIC_RELAXED))                      \
  __HEDDLE_DEVICE T atomicCAS(T* at, T expected, T x) {                                       \
    __atomic_compare_exchange_n(at, &expected, x, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED); \
    return expected;                                                                          \
  }
__HEDDLE_INTEGER_ATOMICS(int)
__HEDDLE_INTEGER_ATOMICS(unsigned)
__HEDDLE_INTEGER_ATOMICS(long long)
__HEDDLE_INTEGER_ATOMICS(unsigned long long)

__device__ unsigned __heddle_wrap_up(unsigned*, unsigned) __HEDDLE_HSAIL("atomic wrapinc u");
__device__ unsigned __heddle_wrap_down(unsigned*, unsigned) __HEDDLE_HSAIL("atomic wrapdec u");
__HEDDLE_ATOMIC(unsigned, Inc, __heddle_wrap_up(at, x))
__HEDDLE_ATOMIC(unsigned, Dec, __heddle_wrap_down(at, x))

// Replaces a value with what `change` makes of it, and returns the old one. The core has no atomics
// on floats or on less than a word.
template <class Word, class T, class Change>
__device__ T __heddle_update(T* at, Change change) {
  const unsigned offset = sizeof(T) < sizeof(Word) ? (size_t)at % sizeof(Word) : 0;
  Word* word = (Word*)((char*)at - offset);
  T old;
  for (Word seen = *word;;) {
    const Word bits = seen >> 8 * offset;
    __builtin_memcpy(&old, &bits, sizeof old);
    const T changed = change(old);
    Word wanted = bits;
    __builtin_memcpy(&wanted, &changed, sizeof changed);
    const Word found = atomicCAS(word, seen, seen ^ (bits ^ wanted) << 8 * offset);
    if (found == seen) return old;
    seen = found;
  }
}

__HEDDLE_ATOMIC(float, Add, __heddle_update<unsigned>(at, [x](float old) { return old + x; }))
__HEDDLE_ATOMIC(double, Add,
                __heddle_update<unsigned long long>(at, [x](double old) { return old + x; }))
__HEDDLE_ATOMIC(float, Exch,
                __builtin_bit_cast(float, atomicExch((int*)at, __builtin_bit_cast(int, x))))
__HEDDLE_DEVICE unsigned short atomicCAS(unsigned short* at, unsigned short expected,
                                         unsigned short x) {
  return __heddle_update<unsigned>(at,
                                   [=](unsigned short old) { return old == expected ? x : old; });
}
