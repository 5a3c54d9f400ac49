// LLVM turns a small private array into registers, and an element that was never set into whatever
// suits it. These two keep such an element recognisable, at no cost to a kernel that has none.
#pragma once

#include "compiler/translator/ir.h"

namespace heddle::translator {

// Before optimisation: fills each such array with a value that LLVM cannot see through.
void mark_unset_arrays(Value function);
// After it: where that value is still used, reads it from a variable that nothing writes.
void read_unset_arrays(Value function);

}  // namespace heddle::translator
