#pragma once

#include "compiler/translator/ir.h"

namespace heddle::translator {

// Lets scalar variables whose scopes do not meet share one alloca. LLVM walks the rest of the
// function for each alloca that it turns into registers, so many loop counters take quadratic time.
void share_variable_slots(Value function);

}  // namespace heddle::translator
