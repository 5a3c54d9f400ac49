#pragma once

#include "isa/opencl/translator/ir.h"

namespace heddle::translator {

// The HSAIL text for the kernels of an optimised module.
std::string translate_kernels(LLVMModuleRef module);

}  // namespace heddle::translator
