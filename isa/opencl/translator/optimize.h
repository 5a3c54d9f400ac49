#pragma once

#include "isa/opencl/translator/ir.h"

namespace heddle::translator {

// The builtins that replace operations after linking are named like this.
inline constexpr std::string_view lowering_prefix = "__heddle_";

// Takes a linked module to kernels that call nothing but intrinsics and HSAIL instructions, and
// that are optimised for a SIMT core. Refuses recursion and undefined functions.
void optimize(LLVMModuleRef module);

}  // namespace heddle::translator
