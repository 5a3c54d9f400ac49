// Conversions from and to the float types. libclc has none for half, and its others pass through an
// integer that may be out of range: it saturates 2^31 to anything, and rounds INT_MAX towards zero
// to 2^31.
#include "builtins.h"

#define CONVERT_VECTOR(n, to, from, mode) \
  OVERLOAD to##n convert_##to##n##mode(from##n x) { EACH_ELEMENT(to, n, convert_##to##mode(x[i])) }

// Defines the conversion of a scalar `x`, and from it those of vectors.
#define CONVERSION(to, from, mode, value)                  \
  OVERLOAD to convert_##to##mode(from x) { return value; } \
  VECTORS(CONVERT_VECTOR, to, from, mode)

// HSAIL's names. Its narrow integers lie in 32-bit registers.
#define NAME_char "s8"
#define NAME_uchar "u8"
#define NAME_short "s16"
#define NAME_ushort "u16"
#define NAME_int "s32"
#define NAME_uint "u32"
#define NAME_long "s64"
#define NAME_ulong "u64"
#define NAME_half "f16"
#define NAME_float "f32"
#define NAME_double "f64"

#define INSTRUCTION(to, from, mode, rounding)                                           \
  to from##_to_##to##mode(from x) HSAIL("cvt_" rounding "_" NAME_##to "_" NAME_##from); \
  CONVERSION(to, from, mode, from##_to_##to##mode(x))

#define SATURATED(to, from)                                 \
  INSTRUCTION(to, from, _sat_rtz, "zeroi_sat")              \
  INSTRUCTION(to, from, _sat_rte, "neari_sat")              \
  INSTRUCTION(to, from, _sat_rtp, "upi_sat")                \
  INSTRUCTION(to, from, _sat_rtn, "downi_sat")              \
  CONVERSION(to, from, _sat, convert_##to##_sat_rtz(x))     \
  CONVERSION(to, from, _rte, convert_##to##_sat_rte(x))     \
  CONVERSION(to, from, _rtp, convert_##to##_sat_rtp(x))     \
  CONVERSION(to, from, _rtn, convert_##to##_sat_rtn(x))     \
  CONVERSION(to, from, _rtz, x) CONVERSION(to, from, , x)

#define NEAREST(to, from) CONVERSION(to, from, , x) CONVERSION(to, from, _rte, x)
#define ROUNDED(to, from)                                             \
  NEAREST(to, from) INSTRUCTION(to, from, _rtz, "zero")               \
  INSTRUCTION(to, from, _rtp, "up") INSTRUCTION(to, from, _rtn, "down")
#define EXACT(to, from)                                   \
  NEAREST(to, from) CONVERSION(to, from, _rtz, x)         \
  CONVERSION(to, from, _rtp, x) CONVERSION(to, from, _rtn, x)

// The other three say whether a half, a float and a double hold every such integer.
#define INTEGERS(type, in_half, in_float, in_double)                       \
  SATURATED(type, half) SATURATED(type, float) SATURATED(type, double)     \
  in_half(half, type) in_float(float, type) in_double(double, type)

INTEGERS(char, EXACT, EXACT, EXACT) INTEGERS(uchar, EXACT, EXACT, EXACT)
INTEGERS(short, ROUNDED, EXACT, EXACT) INTEGERS(ushort, ROUNDED, EXACT, EXACT)
INTEGERS(int, ROUNDED, ROUNDED, EXACT) INTEGERS(uint, ROUNDED, ROUNDED, EXACT)
INTEGERS(long, ROUNDED, ROUNDED, ROUNDED) INTEGERS(ulong, ROUNDED, ROUNDED, ROUNDED)

EXACT(half, half) ROUNDED(half, float) ROUNDED(half, double)
EXACT(float, half) EXACT(float, float) ROUNDED(float, double)
EXACT(double, half) EXACT(double, float) EXACT(double, double)
