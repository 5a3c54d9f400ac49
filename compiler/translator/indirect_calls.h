#pragma once

#include "compiler/translator/ir.h"

namespace heddle::translator {

// The core has no indirect jump. So a function's address becomes a small number, and a call through
// a pointer compares it with that of each function of its type. If none matches, it traps.
void lower_indirect_calls(LLVMModuleRef module);

}  // namespace heddle::translator
