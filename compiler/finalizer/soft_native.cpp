// The native functions for a core that has floats but not those, to about the same bounds.
#include <bit>
#include <initializer_list>

#include "compiler/finalizer/expand.h"

namespace heddle::finalizer {
namespace {

using enum Opcode;

constexpr uint32_t bits(float x) { return std::bit_cast<uint32_t>(x); }

// The terms are minimax fits, highest first.
Word polynomial(Word x, std::initializer_list<float> terms) {
  Word value(x.builder(), bits(*terms.begin()));
  for (const auto* term = terms.begin() + 1; term != terms.end(); ++term) {
    value = value.apply(fma_f32, x, bits(*term));
  }
  return value;
}

Word power_of_two(Word x) {
  const Word limited = x.apply(max_f32, bits(-160)).apply(min_f32, bits(130));
  const Word rest = limited.apply(sub_f32, limited.apply(rint_f32));
  const Word near_one = polynomial(rest, {0.000153533807F, 0.00133988812F, 0.00961843735F,
                                          0.0555033246F, 0.240226479F, 0.693147203F, 1});
  // In two steps, of which only the second can round.
  const Word doublings = limited.apply(cvt_neari_sat_s32_f32);
  const Word first = doublings.apply(shr_s32, 1);
  const Word partly = near_one.apply(mul_f32, (first + 127) << 23);
  const Word power = partly.apply(mul_f32, (doublings - first + 127) << 23);
  return pick(x.apply(cmp_nan_f32, x), canonical_nan, power);
}

Word logarithm(Word x) {
  const Word is_small = x < bits(0x1p-126F);
  const Word normal = pick(is_small, x.apply(mul_f32, bits(0x1p23F)), x);
  const Word doublings = (normal - bits(0.707106781F)).apply(shr_s32, 23);
  const Word rest = (normal - (doublings << 23)).apply(sub_f32, bits(1));
  const Word slope =
      polynomial(rest, {0.125413392F, -0.21030546F, 0.21738001F, -0.23851916F, 0.287656577F,
                        -0.360721206F, 0.480922533F, -0.721347128F, 1.44269487F});
  const Word usual = slope.apply(fma_f32, rest, (doublings - is_small * 23).apply(cvt_f32_s32));
  constexpr uint32_t infinity = 0x7F800000;
  const Word extreme =
      pick(x << 1, pick(x == infinity, infinity, canonical_nan), sign_bit | infinity);
  return pick(x - 1 < infinity - 1, usual, extreme);
}

// Of a part of a turn within ±1/4.
Word sine(Word turns) {
  const Word square = turns.apply(mul_f32, turns);
  return polynomial(square, {39.5366123F, -76.5497707F, 81.6010036F, -41.341655F, 6.28318516F})
      .apply(mul_f32, turns);
}

}  // namespace

Word imitate_native(Opcode opcode, Word x) {
  const Word one(x.builder(), bits(1));
  if (opcode == nrcp_f32) return one.apply(div_f32, x);
  if (opcode == nsqrt_f32) return x.apply(sqrt_f32);
  if (opcode == nrsqrt_f32) return one.apply(div_f32, x.apply(sqrt_f32));
  if (opcode == nexp2_f32) return power_of_two(x);
  if (opcode == nlog2_f32) return logarithm(x);
  const Word rest = x.apply(sub_f32, x.apply(rint_f32));
  const Word size = rest & ~sign_bit;
  const Word to_quarter = Word(x.builder(), bits(0.25F)).apply(sub_f32, size);
  if (opcode == ncosturn_f32) return sine(to_quarter);
  const Word to_half = Word(x.builder(), bits(0.5F)).apply(sub_f32, size);
  const Word value = sine(size.apply(min_f32, to_half));
  return value ^ (rest & sign_bit);
}

}  // namespace heddle::finalizer
