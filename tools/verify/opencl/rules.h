// The grammar of expressions. expressions.h explains the patterns.
#pragma once

#include <array>
#include <string_view>

namespace heddle::random_opencl {

// A rule applies to a type that has every trait that it needs.
enum Trait : unsigned {
  integer = 1 << 0,
  with_sign = 1 << 1,
  no_sign = 1 << 2,
  real = 1 << 3,
  scalar = 1 << 4,
  vector = 1 << 5,
  even = 1 << 6,         // A length of 2, 4, 8 or 16.
  word = 1 << 7,         // Elements of 32 bits.
  wide = 1 << 8,         // Of 32 or 64.
  halves = 1 << 9,       // Of 16 or more.
  floats = 1 << 10,      // The kernel may use floating point.
  like_float = 1 << 12,  // The kernel may use a float type of this size.
  doubles = 1 << 13,
  truth = 1 << 11,  // Not a type, but a condition.
};

struct Rule {
  unsigned needs;
  int weight;
  std::string_view pattern;
};

// Signed arithmetic overflows only in WRAPPED. The sign and payload of a NaN
// are open, as is the lesser of 0 and -0, so no rule lets them show.
inline constexpr auto rules = std::to_array<Rule>({
    {no_sign, 12, "(#T)((#W)$T + $T)"},
    {no_sign, 8, "(#T)((#W)$T - $T)"},
    {no_sign, 8, "(#T)((#W)$T * $T)"},
    {no_sign, 3, "(#T)((#W)$T * @T + $T)"},
    {no_sign, 2, "(#T)(-(#W)$T)"},
    {no_sign, 4, "(#T)((#W)$T << $T)"},
    {no_sign, 4, "(#T)((#W)$T << @T)"},
    {no_sign, 2, "abs($S)"},
    {no_sign, 1, "abs_diff($S, $S)"},
    {no_sign, 1, "abs_diff($T, $T)"},
    {no_sign, 4, "as_#T($S)"},
    {with_sign, 24, "as_#T($U)"},
    {with_sign | scalar | wide, 3, "((#T)$s * $s + $s)"},
    {with_sign | halves, 2, "(#T)(convert_#T($N) - convert_#T($M))"},
    {integer | halves, 2, "(#T)(convert_#T($N) * convert_#T($N))"},
    {integer, 5, "(#T)($T & $T)"},
    {integer, 4, "(#T)($T | $T)"},
    {integer, 8, "(#T)($T ^ $T)"},
    {integer, 2, "(#T)(~$T)"},
    {integer, 4, "(#T)($T >> $T)"},
    {integer, 4, "(#T)($T >> @T)"},
    {integer, 1, "(#T)($T / max($T, (#T)(1)))"},
    {integer, 1, "(#T)($T % max($T, (#T)(1)))"},
    {integer, 2, "(#T)($T / max(@T, (#T)(3)))"},
    {integer, 2, "(#T)($T % max(@T, (#T)(3)))"},
    {with_sign, 1, "(#T)($T / min($T, (#T)(-2)))"},
    {with_sign, 1, "(#T)($T % min($T, (#T)(-2)))"},
    {with_sign, 1, "(#T)($T / min(@T, (#T)(-2)))"},
    // An open result must not take the test that guards it with it. PoCL's would, so it divides by
    // something harmless.
    {integer | scalar, 3,
     "({ #T n = $T, d = $T & 7, q = n / HARMLESS(d == 0, d); (#T)(d == 0 ? n : q); })"},
    {integer | scalar, 2,
     "({ #T n = $T, d = $T & 3, r = n % HARMLESS(d == 0, d); (#T)(d != 0 ? r : n); })"},
    {with_sign | scalar | wide, 1,
     "({ #T n = $T, d = $T | -2, q = n / HARMLESS(d == -1, d); d == -1 ? n : q; })"},
    {integer | scalar | floats, 2,
     "({ #F f = $F; #T n = (#T)HARMLESS(!(f >= #< && f <= #>), f); (#T)(f >= #< && f <= #> ? n "
     ": 5); })"},
    {with_sign | scalar | wide, 2,
     "({ #T n = $T, sum = WRAPPED(#T, #U, n, +, 9); sum < n ? n : sum; })"},
    {with_sign | scalar | wide, 2, "WRAPPED(#T, #U, $T, *, $T)"},
    {no_sign | scalar | wide, 1, "(#T)((0x9e3779b97f4a7c15ULL * $T + $T) >> 50)"},
    {integer, 2, "min($T, $T)"},
    {integer, 2, "max($T, $T)"},
    {integer, 1, "clamp($T, min($T, (#T)(9)), max($T, (#T)(9)))"},
    {integer, 2, "add_sat($T, $T)"},
    {integer, 2, "sub_sat($T, $T)"},
    {integer, 1, "mad_sat($T, $T, $T)"},
    {integer, 1, "hadd($T, $T)"},
    {integer, 1, "rhadd($T, $T)"},
    {integer, 2, "mul_hi($T, $T)"},
    {no_sign, 1, "mad_hi($T, $T, $T)"},
    {integer, 2, "rotate($T, $T)"},
    {integer, 1, "rotate($T, @T)"},
    {integer, 1, "clz($T)"},
    {integer, 1, "popcount($T)"},
    {integer, 2, "bitselect($T, $T, $T)"},
    {integer | halves, 2, "upsample($N, $M)"},
    {integer | word, 1, "mul24($T >> 17, $T >> 17)"},
    {no_sign | word, 1, "mad24($T >> 8, $T >> 8, $T)"},
    {integer, 12, "convert_#T($I)"},
    {integer, 3, "convert_#T_sat($I)"},
    {integer, 3, "as_#T($R)"},
    {integer | scalar, 3, "(#T)($C)"},
    {with_sign | vector, 2, "($T < $T)"},
    {with_sign | vector, 1, "($U >= $U)"},
    {with_sign | vector, 1, "($T == $T || !$U)"},
    {with_sign | vector | like_float, 2, "($G <= $G)"},
    {with_sign | like_float, 1, "(#T)(isunordered($G, $G))"},
    {integer | floats, 4, "convert_#T#r(fmin(fmax($F, (#F)(#<)), (#F)(#>)))"},
    {integer | floats, 2, "convert_#T_sat#r($F)"},
    {integer | like_float, 8, "as_#T(fmax($G, (#G)(-INFINITY)))"},

    {real, 10, "($T + $T)"},
    {real, 8, "($T - $T)"},
    {real, 10, "($T * $T)"},
    {real, 4, "($T / $T)"},
    {real, 2, "($T / @T)"},
    {real, 4, "fma($T, $T, $T)"},
    {real, 2, "sqrt(fabs($T))"},
    {real, 3, "(-$T)"},
    {real, 2, "fabs($T)"},
    {real, 1, "floor($T)"},
    {real, 1, "ceil($T)"},
    {real, 1, "trunc($T)"},
    {real, 1, "rint($T)"},
    {real, 1, "round($T)"},
    {real, 2, "(fmin($T, $T) + 0.0f)"},
    {real, 2, "(fmax($T, $T) + 0.0f)"},
    {real, 2, "copysign($T, fmax($T, (#T)(-INFINITY)))"},
    {real | doubles, 4, "convert_#T($F)"},
    {real | scalar | word, 3, "HALVES($T, +, $T)"},
    {real | scalar | word, 3, "HALVES($T, *, $T)"},
    {real | scalar | word, 1, "HALVES($T, /, $T)"},
    {real, 8, "convert_#T($I)"},
    {real, 3, "convert_#T#r($I)"},
    {real, 3, "as_#T($U & ~((#U)(1) << (8 * sizeof(#E) - 2)))"},  // Below 2, and often subnormal.
    {real, 1, "as_#T($U | (#U)(1) << (sizeof(#E) == 4 ? 22 : 51))"},  // No signalling NaN.

    {0, 6, "(#T)($C ? $T : $T)"},
    {0, 2, "select($T, $T, $S)"},
    {scalar, 2, "($V).s#k"},
    {vector, 3, "(#T)($E)"},
    {even, 4, "(#T)($H, $H)"},
    {even, 2, "(#T)(($T).odd, ($T).lo)"},
    {even, 1, "shuffle($T, $U)"},
    {even, 1, "shuffle2($T, $T, @U)"},

    {truth, 8, "($A < $A)"},
    {truth, 4, "($A >= $A)"},
    {truth, 4, "($A > @A)"},
    {truth, 3, "($A <= @A)"},
    {truth, 2, "($A == $A)"},
    {truth, 2, "($A != $A)"},
    {truth, 8, "(($I & 1) != 0)"},
    {truth, 4, "($u % 3 == 0)"},
    {truth, 4, "($C && $C)"},
    {truth, 4, "($C || $C)"},
    {truth, 2, "($C ^ $C)"},
    {truth, 2, "(!$C)"},
    {truth, 1, "any($V)"},
    {truth, 1, "all($V)"},
    {truth | floats, 1, "isnan($F)"},
    {truth | floats, 1, "isfinite($F)"},
    {truth | floats, 1, "isnormal($F)"},
    {truth | floats, 1, "islessgreater($F, $F)"},
});

}  // namespace heddle::random_opencl
