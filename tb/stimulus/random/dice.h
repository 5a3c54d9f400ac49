#pragma once

#include <algorithm>
#include <cstdint>
#include <random>

namespace heddle {

// Random choices that depend on the seed alone, which the standard's distributions do not promise.
// Take at most one in an expression, or the compiler's order of evaluation comes into it.
class Dice {
 public:
  // Each `purpose` has a sequence of its own.
  Dice(uint64_t seed, uint64_t purpose) : engine_(seed * 16 + purpose) {}

  uint64_t bits() { return engine_(); }
  uint32_t word() { return static_cast<uint32_t>(engine_()); }
  uint32_t below(uint64_t count) { return static_cast<uint32_t>(engine_() % count); }
  int between(int least, int most) {
    return least + static_cast<int>(below(static_cast<uint64_t>(most - least) + 1));
  }
  bool one_in(uint32_t count) { return below(count) == 0; }
  // Each power of two is about as likely as the next.
  int mostly_small(int least, int most) {
    const auto span = static_cast<uint32_t>(most - least);
    const int reach = (1 << between(0, 32 - std::countl_zero(span))) - 1;
    return std::min(most, least + between(reach / 2, reach));
  }
  template <typename Range>
  auto pick(const Range& options) {
    return options[below(std::size(options))];
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace heddle
