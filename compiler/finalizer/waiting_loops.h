// Finds the loops in which a lane may wait for another: spin locks, flags and their like.
#pragma once

#include <vector>

#include "compiler/finalizer/ir.h"

namespace heddle::finalizer {

struct Loop {
  BlockId header = none;
  std::vector<BlockId> blocks;  // Ascending.
};

// Those whose end depends, through values or branches, on what an atomic or a volatile load reads
// within them. The function is in SSA form.
std::vector<Loop> waiting_loops(const Function& function);

}  // namespace heddle::finalizer
