#pragma once

#include "gen/links/shape.h"

namespace heddle::gen {

// Chooses the way of an L1 set that the next line takes, as `l1.replacement` says.
class Replacement {
 public:
  // What happens to the set in this cycle.
  struct Events {
    Signal empties, fills, touches, drops;
  };

  Replacement(Module& m, const Shape& s, const Signal& set);

  [[nodiscard]] const Signal& victim() const { return victim_; }
  // `way` is one-hot, or empty for a pass that misses.
  void update(const Signal& way, const Events& events) const;

 private:
  Module& m_;
  const Config::L1& l1_;
  Signal stored_;
  Signal order_;
  Signal victim_;
};

}  // namespace heddle::gen
