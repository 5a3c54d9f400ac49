// Takes values out of registers.
#pragma once

#include <vector>

#include "compiler/finalizer/ir.h"
#include "compiler/finalizer/live_ranges.h"

namespace heddle::finalizer {

// For each value, the op that can make it again anywhere, or one with an illegal opcode. Constants
// and kernel arguments need no place in private memory.
std::vector<Op> recipes(const Function& function);

// Stores each of `victims` to private memory after every assignment and loads it before every read,
// through new values that live for one op.
void spill(Function& function, std::vector<Value> victims, const std::vector<LiveRange>& ranges);

}  // namespace heddle::finalizer
