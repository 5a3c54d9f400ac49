#pragma once

#include "compiler/translator/ir.h"

namespace heddle::translator {

// Gives each __global__ function the calling convention and the metadata of an OpenCL kernel, and
// its name in the source. It reads the types from full debugging information.
void describe_cuda_kernels(LLVMModuleRef module);

}  // namespace heddle::translator
