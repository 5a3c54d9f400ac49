// IEEE binary16, for which C++20 has no type.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

namespace heddle {

inline double from_half(uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  double size = std::ldexp(fraction + (exponent == 0 ? 0 : 1024), std::max(exponent, 1) - 25);
  if (exponent == 31) size = fraction == 0 ? HUGE_VAL : std::numeric_limits<double>::quiet_NaN();
  return bits >> 15 != 0 ? -size : size;
}

// Rounds to nearest even.
inline uint16_t to_half(double number) {
  if (std::isnan(number)) return 0x7E00;
  const double size = std::min(std::abs(number), 65536.0);
  const int exponent = size < 0x1p-14 ? -14 : std::ilogb(size);
  const auto steps = static_cast<int>(std::nearbyint(std::ldexp(size, 10 - exponent)));
  return static_cast<uint16_t>((std::signbit(number) ? 0x8000 : 0) + (exponent + 14) * 1024 +
                               steps);
}

}  // namespace heddle
