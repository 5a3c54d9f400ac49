#pragma once

#include "gen/uncore/units.h"

namespace heddle::gen {

// Takes the outgoing requests of several sources into one register, by turns.
class RequestChoice {
 public:
  // The sources are the cores, or the L2's banks. It outputs `grants`, the set of the one that it
  // takes in each cycle in which `has_room`. With a `bank`, only the requests for that count.
  RequestChoice(Module& m, const Shape& s, bool of_banks, const Name& grants,
                const std::optional<Signal>& bank, const Signal& has_room);

  [[nodiscard]] const Signal& takes() const { return takes_; }
  // The line of the request that is being taken.
  [[nodiscard]] const Signal& line() const { return line_; }
  // From the next cycle on, with its `source`.
  [[nodiscard]] const Bundle& held() const { return held_; }

 private:
  Signal takes_;
  Signal line_;
  Bundle held_;
};

}  // namespace heddle::gen
