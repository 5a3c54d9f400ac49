#pragma once

#include <algorithm>
#include <deque>

#include "tb/bus/axi_slave.h"

namespace heddle {

// A slave for each of the GPU's masters.
template <std::derived_from<AxiSlave> Slave>
class AxiSlaves : public std::deque<Slave> {
 public:
  void step(uint64_t cycle) {
    for (Slave& slave : *this) slave.step(cycle);
  }
  [[nodiscard]] bool idle() const { return std::ranges::all_of(*this, &Slave::idle); }
  // The largest of what a member function returns.
  template <typename Member>
  [[nodiscard]] uint64_t most(Member member) const {
    uint64_t found = 0;
    for (const Slave& slave : *this) found = std::max<uint64_t>(found, (slave.*member)());
    return found;
  }
};

// Gives each master's slave a random stream of its own, if it has any.
inline uint64_t seed_of_master(uint64_t seed, int master) {
  return seed * (1 + 2 * static_cast<uint64_t>(master));
}

}  // namespace heddle
