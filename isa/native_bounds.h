// How far the native functions may stray from the true value. docs/internals/arithmetic.md has the
// errors that were measured.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

#include "isa/instruction_table.h"

namespace heddle {

// sin(2π × (turns + quarters / 4)), reduced exactly so that whole quarter turns give 0 and ±1.
inline double sine_of_turns(double turns, int quarters) {
  double rest = std::remainder(std::remainder(turns, 1.0) + quarters / 4.0, 1.0);
  if (std::abs(rest) > 0.25) rest = std::copysign(0.5, rest) - rest;
  return std::sin(2 * std::numbers::pi * rest);
}

// `opcode` must be a native function.
inline double native_true_value(Opcode opcode, double x) {
  switch (opcode) {
    case Opcode::nrcp_f32:
      return 1 / x;
    case Opcode::nrsqrt_f32:
      return 1 / std::sqrt(x);
    case Opcode::nsqrt_f32:
      return std::sqrt(x);
    case Opcode::nexp2_f32:
      return std::exp2(x);
    case Opcode::nlog2_f32:
      return std::log2(x);
    default:
      return sine_of_turns(x, opcode == Opcode::ncosturn_f32 ? 1 : 0);
  }
}

// The error allowed before the result is rounded to a float.
struct NativeBound {
  double relative = 0;
  double absolute = 0;
};

constexpr NativeBound native_bound(Opcode opcode) {
  constexpr double unit = 0x1p-24;
  switch (opcode) {
    case Opcode::nrcp_f32:
      return {.relative = 3.05 * unit};
    case Opcode::nrsqrt_f32:
      return {.relative = 1.0 * unit};
    case Opcode::nsqrt_f32:
      return {.relative = 0.25 * unit};
    case Opcode::nexp2_f32:
      return {.relative = 0.95 * unit};
    case Opcode::nlog2_f32:
      return {.absolute = 1.55 * unit};
    default:
      return {.absolute = 3.65 * unit};
  }
}

// Whether `result` is the rounding of some number within the bound of the true value. Where that
// value is 0, infinite or NaN, the result must be exactly so, but a sine's 0 may have either sign.
inline bool native_result_allowed(Opcode opcode, uint32_t source, uint32_t result, bool ftz) {
  const auto flushed = [ftz](float x) {
    return ftz && std::abs(x) < std::numeric_limits<float>::min() ? std::copysign(0.0F, x) : x;
  };
  const auto rounded = [&](double x) { return flushed(static_cast<float>(x)); };

  const double truth = native_true_value(opcode, flushed(std::bit_cast<float>(source)));
  if (std::isnan(truth)) return result == canonical_nan;
  const auto value = std::bit_cast<float>(result);
  if (flushed(value) != value) return false;

  const bool circular = opcode == Opcode::nsinturn_f32 || opcode == Opcode::ncosturn_f32;
  if (circular ? std::abs(value) > 1 : std::signbit(value) != std::signbit(truth)) return false;
  if (truth == 0 || std::isinf(truth)) return value == truth;

  const NativeBound bound = native_bound(opcode);
  const double error = bound.absolute + (bound.relative * std::abs(truth));
  return rounded(truth - error) <= value && value <= rounded(truth + error);
}

}  // namespace heddle
