// Turns each call to printf into code that appends a record to the buffer of printf_buffer.h.
#pragma once

#include "compiler/translator/ir.h"

namespace heddle::translator {

bool is_printf(Value function);

// The function's other calls must be inlined already, and the new ones must be afterwards.
void lower_printf(Value function, LLVMBuilderRef builder);

// Whether it, or a function that it calls, has such code.
bool prints(Value kernel);

}  // namespace heddle::translator
