// Half as a storage format. HSAIL's subset has no f16, so the translator calls the two __heddle_
// functions in place of LLVM's conversions.
#include "builtins.h"

// A half has 5 exponent bits with a bias of 15, and 10 fraction bits.
#define REBIAS ((127 - 15) << 23)
#define DROPPED_BITS (23 - 10)

float __heddle_half_to_float(ushort bits) {
  const uint magnitude = bits & 0x7FFF;
  uint result = (magnitude << DROPPED_BITS) + REBIAS;
  if (magnitude >= 0x7C00) result += REBIAS;  // Infinities and NaNs keep an exponent of all ones.
  if (magnitude < 0x0400) result = as_uint(magnitude * 0x1p-24f);
  return as_float(result | (uint)(bits & 0x8000) << 16);
}

// Rounds to nearest even.
ushort __heddle_float_to_half(float x) {
  const uint magnitude = as_uint(x) & 0x7FFFFFFF;
  const uint odd = (magnitude >> DROPPED_BITS) & 1;
  const uint just_under_half = (1 << (DROPPED_BITS - 1)) - 1;
  uint result = min((magnitude - REBIAS + just_under_half + odd) >> DROPPED_BITS, 0x7C00u);
  if (fabs(x) < 0x1p-14f) result = (uint)rint(fabs(x) * 0x1p24f);
  if (isnan(x)) result = 0x7E00;
  return result | (as_uint(x) >> 16 & 0x8000);
}

// libclc's rounding modes go wrong below the smallest half, so these replace them. Each function
// gives the float that is exactly the half to be stored.
static float directed(float x, bool away_from_zero) {
  const ushort nearest = __heddle_float_to_half(x);
  const float magnitude = fabs(__heddle_half_to_float(nearest));
  return __heddle_half_to_float(away_from_zero ? nearest + (magnitude < fabs(x))
                                               : nearest - (magnitude > fabs(x)));
}

#define STORE(store, mode, type, space)                                \
  OVERLOAD void store##_##mode(type x, size_t offset, space half* p) { \
    store(__round_##mode(x), offset, p);                               \
  }

#define STORES(store, mode, type) \
  STORE(store, mode, type, global) STORE(store, mode, type, local) STORE(store, mode, type, private)

#define VECTOR_STORES(mode, n) \
  STORES(vstore_half##n, mode, float##n) STORES(vstorea_half##n, mode, float##n)

#define MODE(mode, rounded)                                              \
  OVERLOAD float __round_##mode(float x) { return rounded; }             \
  EACH(float, __round_##mode, VECTORIZE_1)                               \
  STORES(vstore_half, mode, float)                                       \
  VECTOR_STORES(mode, 2) VECTOR_STORES(mode, 3) VECTOR_STORES(mode, 4)   \
  VECTOR_STORES(mode, 8) VECTOR_STORES(mode, 16)

MODE(rte, x)
MODE(rtz, directed(x, false))
MODE(rtp, directed(x, x > 0))
MODE(rtn, directed(x, x < 0))
