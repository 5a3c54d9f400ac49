// A range of memory, or a box within it.
#pragma once

#include <algorithm>
#include <cstddef>

namespace heddle {

// Rows of bytes. A plain range is a single row.
struct Rows {
  size_t start = 0;
  size_t width = 0;
  size_t height = 1;
  size_t depth = 1;
  size_t row_pitch = 0;
  size_t slice_pitch = 0;

  [[nodiscard]] size_t count() const { return height * depth; }
  [[nodiscard]] size_t bytes() const { return width * count(); }
  [[nodiscard]] size_t at(size_t row) const {
    return start + row / height * slice_pitch + row % height * row_pitch;
  }

  // Laid end to end, the rows make one run of bytes. This calls visit(place, done, size) on each
  // piece of the `size` bytes from `first` of that run; `done` counts from `first`.
  template <typename Visit>
  void for_each_piece(size_t first, size_t size, Visit visit) const {
    for (size_t done = 0; done < size;) {
      const size_t column = (first + done) % width;
      const size_t piece = std::min(width - column, size - done);
      visit(at((first + done) / width) + column, done, piece);
      done += piece;
    }
  }
};

}  // namespace heddle
