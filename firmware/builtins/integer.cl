// Integer functions that libclc lacks, gets wrong or does in more instructions than the core needs.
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

// libclc's abs is undefined for the least integer, and its sub_sat takes 0 minus that for negative.
#define SIGNED_EXTREMES(type)                                                            \
  OVERLOAD u##type abs(type a) { return a < 0 ? -as_u##type(a) : as_u##type(a); }        \
  OVERLOAD type sub_sat(type a, type b) { return __builtin_elementwise_sub_sat(a, b); }

ALL_LENGTHS(SIGNED_EXTREMES, int)
ALL_LENGTHS(SIGNED_EXTREMES, long)

// libclc's saturates wrongly when the product is 0 and the addend negative.
OVERLOAD long mad_sat(long a, long b, long c) {
  const ulong low = (ulong)a * b + c;
  const long high = mul_hi(a, b) + (c >> 63) + (low < (ulong)c);
  if (high == (long)low >> 63) return low;
  return high < 0 ? LONG_MIN : LONG_MAX;
}
EACH(long, mad_sat, VECTORIZE_3)
