// The datapaths of the instructions that plugins add.
#pragma once

#include "gen/links/plugin_hardware.h"

namespace heddle::gen {

// One lane. Its datapath returns a word, and is a pipeline that takes new operands in every cycle.
class Lane {
 public:
  Lane(Module& module, int sources);

  // Ends a stage: returns `values` a cycle later, from registers.
  Bundle stage(const Bundle& values, Location location = Location::current());

  Module& m;
  Signal a, b, c;  // 32 bits each, and 0 if the signature lacks them. Good in the first stage only.
  Signal valid;    // Whether the current stage holds an instruction.
  int stages = 0;
};

struct LaneResults {
  Signal valid;
  Signal data;
};

// The lanes of each instruction that plugins have added to `unit`, for as many words as `operands`
// has in a, b and c. It also has the `opcode`, and whether it is `valid`.
LaneResults plugin_lanes(Module& m, const Shape& s, Unit unit, const Bundle& operands);

}  // namespace heddle::gen
