#pragma once

#include "tools/sweep/speedups.h"

namespace heddle::sweep {

// Speed-ups over evenly spaced categories.
struct Chart {
  enum class Style : uint8_t { bars, lines };

  Style style;
  std::string title;
  std::string axis;  // What the categories are; may be empty.
  Names categories;
  std::vector<Comparison::Row> series;  // Each has a cell for every category.
};

std::string to_svg(const Chart& chart);

}  // namespace heddle::sweep
