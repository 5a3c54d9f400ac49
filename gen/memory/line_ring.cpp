#include "gen/memory/line_ring.h"

namespace heddle::gen {

LineRing::LineRing(Module& m, const Shape& s, int count)
    : m_(m),
      count_(count),
      in_use_(m.reg("in_use", {.width = count, .reset = 0})),
      is_full_(m.reg("is_full", {.reset = 0})),
      next_free_(m.reg("next_free", {.width = index_bits(count), .reset = 0})),
      oldest_(m.reg("oldest", {.width = index_bits(count), .reset = 0})),
      in_order_(m.ram("lines", {.width = s.line_bits, .depth = count})) {
  m.comment("The same lines again, in registers that can all be compared at once.");
  for (int i = 0; i < count; ++i) searchable_.push_back(m.reg({"line", i}, {s.line_bits}));
}

void LineRing::prepare(const Signal& line) const {
  in_order_[next_free_].next(line);
  m_.when_index(next_free_, count_, [&](int i) { searchable_[static_cast<size_t>(i)].next(line); });
}

void LineRing::update(const Signal& takes, const Signal& frees) const {
  m_.require("ring_never_overflows", ~(takes & is_full_));
  m_.when(takes | frees, [&] {
    m_.when(takes, [&] { next_free_.next(next_around(next_free_, count_)); });
    m_.when(frees, [&] { oldest_.next(next_around(oldest_, count_)); });
    is_full_.next(~frees & (next_around(next_free_, count_) == oldest_));
    in_use_.next((in_use_ | only_if(takes, one_hot(next_free_, count_))) &
                 ~only_if(frees, one_hot(oldest_, count_)));
  });
}

Signal LineRing::search(const Signal& line, const Signal& takes) const {
  return (in_use_ | only_if(takes, one_hot(next_free_, count_))) &
         gather(count_, [&](int i) { return searchable_[static_cast<size_t>(i)] == line; });
}

}  // namespace heddle::gen
