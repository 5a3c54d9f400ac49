// Arithmetic on 128 bits, which is the size of OpenCL's `long long`. The translator calls these by
// the names of LLVM's operations. x is the lower half, and y the upper.
#include "builtins.h"

#define WIDE(name) __heddle_wide_##name

static bool is_negative(ulong2 a) { return (long)a.y < 0; }
static bool is_below(ulong2 a, ulong2 b) { return (a.y < b.y) | ((a.y == b.y) & (a.x < b.x)); }
static ulong2 biased(ulong2 a) { return (ulong2)(a.x, a.y ^ LONG_MIN); }

int WIDE(uorder)(ulong2 a, ulong2 b) { return 1 - is_below(a, b) + is_below(b, a); }
int WIDE(sorder)(ulong2 a, ulong2 b) { return WIDE(uorder)(biased(a), biased(b)); }
ulong2 WIDE(umin)(ulong2 a, ulong2 b) { return is_below(a, b) ? a : b; }
ulong2 WIDE(umax)(ulong2 a, ulong2 b) { return is_below(a, b) ? b : a; }
ulong2 WIDE(smin)(ulong2 a, ulong2 b) { return biased(WIDE(umin)(biased(a), biased(b))); }
ulong2 WIDE(smax)(ulong2 a, ulong2 b) { return biased(WIDE(umax)(biased(a), biased(b))); }

ulong2 WIDE(add)(ulong2 a, ulong2 b) { return (ulong2)(a.x + b.x, a.y + b.y + (a.x + b.x < a.x)); }
ulong2 WIDE(sub)(ulong2 a, ulong2 b) { return (ulong2)(a.x - b.x, a.y - b.y - (a.x < b.x)); }
ulong2 WIDE(uadd_sat)(ulong2 a, ulong2 b) { return WIDE(add)(WIDE(umin)(a, ~b), b); }
ulong2 WIDE(usub_sat)(ulong2 a, ulong2 b) { return WIDE(sub)(WIDE(umax)(a, b), b); }
ulong2 WIDE(mul)(ulong2 a, ulong2 b) {
  return (ulong2)(a.x * b.x, mul_hi(a.x, b.x) + a.x * b.y + a.y * b.x);
}

static ulong2 negated_if(bool negates, ulong2 a) { return negates ? WIDE(sub)(0, a) : a; }
ulong2 WIDE(abs)(ulong2 a) { return negated_if(is_negative(a), a); }

// OpenCL takes a shift's amount modulo the width. Two steps let all 64 bits leave.
ulong2 WIDE(left)(ulong2 a, ulong2 by) {
  const ulong low = a.x << by.x;
  return by.x & 64 ? (ulong2)(0, low) : (ulong2)(low, a.y << by.x | a.x >> 1 >> ~by.x);
}
ulong2 WIDE(uright)(ulong2 a, ulong2 by) {
  const ulong high = a.y >> by.x;
  return by.x & 64 ? (ulong2)(high, 0) : (ulong2)(a.x >> by.x | a.y << 1 << ~by.x, high);
}
ulong2 WIDE(sright)(ulong2 a, ulong2 by) {
  const ulong sign = (long)a.y >> 63;
  return WIDE(uright)(a ^ sign, by) ^ sign;
}
ulong2 WIDE(fshl)(ulong2 a, ulong2 b, ulong2 by) {
  return WIDE(left)(a, by) | WIDE(uright)(WIDE(uright)(b, 1), ~by);
}
ulong2 WIDE(fshr)(ulong2 a, ulong2 b, ulong2 by) {
  return WIDE(uright)(b, by) | WIDE(left)(WIDE(left)(a, 1), ~by);
}

// Every signed operand that is narrower passes through this, which leaves `sextend` nothing to do.
ulong2 WIDE(sign)(ulong2 a, uint spare) { return WIDE(sright)(WIDE(left)(a, spare), spare); }
ulong2 WIDE(sextend)(ulong2 a) { return a; }
ulong2 WIDE(ctpop)(ulong2 a) { return (ulong2)(popcount(a.x) + popcount(a.y), 0); }

// Long division, a bit at a time, unless the upper halves are empty. The quotient's bits enter `a`
// as its own leave for `rest`.
static ulong2 divide(ulong2 a, ulong2 b, bool wants_rest) {
  if ((a.y | b.y) == 0) return (ulong2)(wants_rest ? a.x % b.x : a.x / b.x, 0);
  ulong2 rest = 0;
  _Pragma("nounroll") for (int bit = 0; bit < 128; ++bit) {
    const bool overflows = is_negative(rest);
    rest = WIDE(fshl)(rest, a, 1);
    a = WIDE(left)(a, 1);
    if (overflows | !is_below(rest, b)) {
      rest = WIDE(sub)(rest, b);
      a.x |= 1;
    }
  }
  return wants_rest ? rest : a;
}
ulong2 WIDE(udiv)(ulong2 a, ulong2 b) { return divide(a, b, false); }
ulong2 WIDE(urem)(ulong2 a, ulong2 b) { return divide(a, b, true); }
ulong2 WIDE(sdiv)(ulong2 a, ulong2 b) {
  return negated_if(is_negative(a ^ b), divide(WIDE(abs)(a), WIDE(abs)(b), false));
}
ulong2 WIDE(srem)(ulong2 a, ulong2 b) {
  return negated_if(is_negative(a), divide(WIDE(abs)(a), WIDE(abs)(b), true));
}

// A float's function takes or gives `type`, whose name in LLVM ends its own. The bits that are
// shifted out leave a mark in the lowest, so that the rounding sees them.
#define CONVERSIONS(type, name)                                                                    \
  type WIDE(ufloat_##name)(ulong2 a) {                                                             \
    const uint excess = 64 - clz(a.y);                                                             \
    const ulong lost = excess == 0 ? 0 : a.x << -excess;                                           \
    return (type)(WIDE(uright)(a, excess).x | (lost != 0)) * as_float((127 + excess) << 23);       \
  }                                                                                                \
  type WIDE(sfloat_##name)(ulong2 a) {                                                             \
    return copysign(WIDE(ufloat_##name)(WIDE(abs)(a)), (type)(long)a.y);                           \
  }                                                                                                \
  ulong2 WIDE(fptoui_sat_##name)(type x) {                                                         \
    const type high = trunc(x * 0x1p-64f);                                                         \
    if (high >= 0x1p64f) return ULONG_MAX;                                                         \
    return x > 0 ? (ulong2)(convert_ulong_sat(x - high * 0x1p64f), convert_ulong_sat(high)) : 0;   \
  }                                                                                                \
  ulong2 WIDE(fptosi_sat_##name)(type x) {                                                         \
    if (fabs(x) >= 0x1p127f) return biased(x < 0 ? 0 : ULONG_MAX);                                 \
    return negated_if(x < 0, WIDE(fptoui_sat_##name)(fabs(x)));                                    \
  }
CONVERSIONS(float, f32) CONVERSIONS(double, f64)
