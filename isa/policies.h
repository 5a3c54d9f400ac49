// The scheduling policies. Each is a function of its name, in a file of its name in gen/policies.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

// A policy's place is its number in the `policy` register, so new ones go last.
// clang-format off
#define HEDDLE_POLICIES(ROW) \
  ROW(lrr) ROW(gto) ROW(swl) ROW(two_level) ROW(ccws) ROW(dyncta) ROW(mascar) ROW(caws) ROW(maws) \
  ROW(adaptive) ROW(fcbws)
// clang-format on

namespace heddle {

inline constexpr auto policy_names = std::to_array<std::string_view>({
#define HEDDLE_NAME(name) #name,
    HEDDLE_POLICIES(HEDDLE_NAME)
#undef HEDDLE_NAME
});

constexpr uint32_t policy_number(std::string_view name) {
  return static_cast<uint32_t>(std::ranges::find(policy_names, name) - policy_names.begin());
}

}  // namespace heddle
