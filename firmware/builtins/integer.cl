// Integer functions that the core does in fewer instructions than libclc's versions take.
#include "builtins.h"

#define HIGH_PRODUCT(type, instruction)                                    \
  type high_product_##type(type a, type b) HSAIL(instruction);             \
  OVERLOAD type mul_hi(type a, type b) { return high_product_##type(a, b); } \
  EACH(type, mul_hi, VECTORIZE_2)

HIGH_PRODUCT(int, "mulhi_s32")
HIGH_PRODUCT(uint, "mulhi_u32")
HIGH_PRODUCT(long, "mulhi_s64")
HIGH_PRODUCT(ulong, "mulhi_u64")

#define MAD_HI(type) \
  OVERLOAD type mad_hi(type a, type b, type c) { return mul_hi(a, b) + c; }

ALL_INTEGERS(MAD_HI)

// OpenCL leaves the result open for factors beyond 24 bits, so the full multiplier serves.
#define PRODUCTS_24(type)                                  \
  OVERLOAD type mul24(type a, type b) { return a * b; }    \
  OVERLOAD type mad24(type a, type b, type c) { return a * b + c; }

ALL_LENGTHS(PRODUCTS_24, int)
ALL_LENGTHS(PRODUCTS_24, uint)

#define ROTATE(type)                                                             \
  OVERLOAD type rotate(type a, type b) { return __builtin_rotateleft32(a, b); }  \
  EACH(type, rotate, VECTORIZE_2)

ROTATE(int)
ROTATE(uint)
