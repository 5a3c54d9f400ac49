#pragma once

#include <bit>
#include <concepts>
#include <cstdint>

namespace heddle {

// A mask of the lowest `count` bits, 0 to 64.
constexpr uint64_t low_bits(int count) { return count >= 64 ? ~0ULL : (1ULL << count) - 1; }

// The bits that number `count` things: none for one thing.
constexpr int index_bits(int64_t count) {
  return count <= 1 ? 0 : 64 - std::countl_zero(static_cast<uint64_t>(count - 1));
}

// The bits that hold every value from 0 to `most`.
constexpr int count_bits(int64_t most) { return index_bits(most + 1); }

template <std::integral T>
constexpr T divide_up(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <std::integral T>
constexpr T round_up(T value, T multiple) {
  return divide_up(value, multiple) * multiple;
}

// A run of bits within a word.
struct BitField {
  int low;
  int width;

  [[nodiscard]] constexpr uint64_t get(uint64_t word) const {
    return (word >> low) & low_bits(width);
  }
  [[nodiscard]] constexpr uint64_t place(uint64_t value) const {
    return (value & low_bits(width)) << low;
  }
};

}  // namespace heddle
