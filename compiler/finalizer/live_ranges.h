// Where each value needs its register, along the blocks laid end to end.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "compiler/finalizer/ir.h"

namespace heddle::finalizer {

// Op or branch number n reads at point 2n and writes at 2n + 1, so a result may take the register
// of a source that it is the last to read.
struct Span {
  uint32_t start;
  uint32_t end;  // Just past the last point.
  // What the register holds. Where two spans with the same content overlap, they can share it.
  Value content;
};

// Sorted by start.
using LiveRange = std::vector<Span>;

// The content of a span is its own value, except that a copy to a value from `first_carrier` up
// holds the copy's source.
std::vector<LiveRange> live_ranges(const Function& function, Value first_carrier = none);

// Spans that do not overlap.
class Occupancy {
 public:
  // Calls `visit` on each span that overlaps `span`, until it returns true. Returns whether it did.
  template <typename Visit>
  bool any_overlap(const Span& span, Visit visit) const {
    for (auto next = by_end_.upper_bound(span.start);
         next != by_end_.end() && next->second.start < span.end; ++next) {
      if (visit(next->second)) return true;
    }
    return false;
  }

  // Absorbs the spans that it overlaps.
  void add(Span span);
  void remove(const Span& span) { by_end_.erase(span.end); }
  [[nodiscard]] const std::map<uint32_t, Span>& spans() const { return by_end_; }

 private:
  std::map<uint32_t, Span> by_end_;
};

}  // namespace heddle::finalizer
