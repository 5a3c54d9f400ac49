// What the L1's replacement and bypass policies see.
#pragma once

#include "gen/links/plugin_hardware.h"

namespace heddle::gen {

// One set is looked at in each cycle. The policy's victim may depend on `set`, but not on the rest.
struct ReplacementInputs {
  Module& m;
  const Shape& s;
  Bundle tuning;  // The registers that the host sets.
  Signal set;
  Signal way;      // One-hot: the victim for a fill, else the way that hits, or none.
  Signal empties;  // The set is emptied, as each is when a kernel starts.
  Signal fills;    // A line arrives.
  Signal touches;  // A load or a store looks its line up.
  Signal drops;    // That line, if it is present, becomes invalid.
};

// A load at the L1. The first that misses a line decides whether the cache keeps it.
struct BypassInputs {
  Module& m;
  const Shape& s;
  Bundle tuning;
  Signal hits;
  Signal misses;
  Signal pc;
  Signal warp;
  Signal line;   // The address, divided by l1.line.
  Signal first;  // No other line of the same instruction came before.
};

}  // namespace heddle::gen
