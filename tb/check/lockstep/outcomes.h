#pragma once

#include <array>
#include <deque>

#include "isa/emulator/arithmetic.h"

namespace heddle {

// What lockstep works out from values, and a core's timing depends on. Both are by warp.
struct Outcomes {
  struct Access {
    bool faults = false;
    LaneValues addresses;  // In device memory, or within the group's memory.
  };

  bool wanted = false;                          // That of the first core speaks for all.
  std::array<LaneMask, 64> taken{};             // By the warp's latest branch.
  std::array<std::deque<Access>, 64> accesses;  // In program order, until someone takes them.
};

}  // namespace heddle
