#pragma once

#include "gen/links/shape.h"

namespace heddle::gen {

// Lines that memory has yet to answer for. It answers in order, so they form a ring.
class LineRing {
 public:
  LineRing(Module& m, const Shape& s, int count);

  // Stores `line` in the next free place, which must exist. That alone does not take the place.
  void prepare(const Signal& line) const;
  // Takes the next free place, frees the oldest, both or neither.
  void update(const Signal& takes, const Signal& frees) const;

  // The set of places that hold `line` and are in use. With `takes`, the next free one counts too.
  [[nodiscard]] Signal search(const Signal& line, const Signal& takes = zeros(1)) const;
  [[nodiscard]] Signal oldest_line() const { return in_order_[oldest_]; }
  [[nodiscard]] const Signal& oldest() const { return oldest_; }
  [[nodiscard]] const Signal& next_free() const { return next_free_; }
  [[nodiscard]] const Signal& is_full() const { return is_full_; }
  [[nodiscard]] Signal is_empty() const { return none(in_use_); }

 private:
  Module& m_;
  int count_;
  Signal in_use_;
  Signal is_full_;
  Signal next_free_;
  Signal oldest_;
  Ram in_order_;
  std::vector<Signal> searchable_;
};

}  // namespace heddle::gen
