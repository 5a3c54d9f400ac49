// LLVM deletes whatever leads to an operation that C leaves undefined. OpenCL asks only for some
// value in several such cases, so they are put in forms about which LLVM assumes nothing.
#pragma once

#include "compiler/translator/ir.h"

namespace heddle::translator {

// Must run before any pass that folds constants.
void harden(Value function);

// Gives LLVM back the divisions whose divisors have turned out to be harmless.
void relax_divisions(Value function);

}  // namespace heddle::translator
