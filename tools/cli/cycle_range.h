#pragma once

#include <string>

#include "support/error.h"
#include "tools/cli/arguments/elements.h"

namespace heddle {

// Cycles since reset, with both ends.
struct CycleRange {
  uint64_t first = 0;
  uint64_t last = UINT64_MAX;
};

// FIRST:LAST, of which either may be left out.
inline CycleRange parse_cycle_range(const std::string& option, const std::string& text) {
  const size_t colon = text.find(':');
  const auto end = [&](const std::string& number, uint64_t otherwise) {
    const std::optional<uint64_t> cycle = number.empty() ? otherwise : parse_unsigned(number);
    if (colon == std::string::npos || !cycle) {
      fail(Status::bad_input, "{} {}: write FIRST:LAST, as in 5000:6000", option, text);
    }
    return *cycle;
  };
  const CycleRange range{end(text.substr(0, colon), 0), end(text.substr(colon + 1), UINT64_MAX)};
  if (range.first > range.last) fail(Status::bad_input, "{} {}: FIRST is after LAST", option, text);
  return range;
}

}  // namespace heddle
