// Heddle's builtins take the place of libclc's wherever both define a function.
#pragma once

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define OVERLOAD __attribute__((overloadable))

// Declares a function that stands for one HSAIL instruction: its mnemonic, then any fixed operands.
// The result is the destination, and the arguments are the other operands. One that has a result
// must depend on nothing else, since the optimiser moves and merges such calls; only atomics and
// the activelane family stay where they are.
#define HSAIL(instruction) __asm__("hsail " instruction)

// EACH(TYPE, NAME, VECTORIZE_n) defines the vector overloads of a scalar function of n arguments.
#define EACH(type, name, vectorize) \
  vectorize(type##2, name, lo, hi)  \
  vectorize(type##3, name, xy, z)   \
  vectorize(type##4, name, lo, hi)  \
  vectorize(type##8, name, lo, hi)  \
  vectorize(type##16, name, lo, hi)

#define VECTORIZE_1(vector, name, low, high) \
  OVERLOAD vector name(vector a) { return (vector)(name(a.low), name(a.high)); }

#define VECTORIZE_2(vector, name, low, high)                     \
  OVERLOAD vector name(vector a, vector b) {                     \
    return (vector)(name(a.low, b.low), name(a.high, b.high));   \
  }

#define VECTORIZE_3(vector, name, low, high)                                  \
  OVERLOAD vector name(vector a, vector b, vector c) {                        \
    return (vector)(name(a.low, b.low, c.low), name(a.high, b.high, c.high)); \
  }

// Applies a macro to a scalar type and to each of its vectors.
#define ALL_LENGTHS(define, type) \
  define(type) define(type##2) define(type##3) define(type##4) define(type##8) define(type##16)

#define ALL_INTEGERS(define)                           \
  ALL_LENGTHS(define, char) ALL_LENGTHS(define, uchar)   \
  ALL_LENGTHS(define, short) ALL_LENGTHS(define, ushort) \
  ALL_LENGTHS(define, int) ALL_LENGTHS(define, uint)     \
  ALL_LENGTHS(define, long) ALL_LENGTHS(define, ulong)

// Applies a macro to each vector length, and to the other arguments.
#define VECTORS(define, ...)                                                  \
  define(2, __VA_ARGS__) define(3, __VA_ARGS__) define(4, __VA_ARGS__)        \
  define(8, __VA_ARGS__) define(16, __VA_ARGS__)

// A function's body: returns the vector whose element i is `element`.
#define EACH_ELEMENT(type, n, element)                              \
  type##n result;                                                   \
  _Pragma("unroll") for (int i = 0; i < n; ++i) result[i] = element; \
  return result;
