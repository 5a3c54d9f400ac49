#pragma once

#include "compiler/translator/ir.h"

namespace heddle::translator {

// The HSAIL text for the kernels of an optimised module.
std::string translate_kernels(LLVMModuleRef module);

}  // namespace heddle::translator
