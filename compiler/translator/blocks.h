// OpenCL C 2.0's `enqueue_kernel`, and the kernels that clang makes of its blocks.
#pragma once

#include "compiler/translator/ir.h"

namespace heddle::translator {

bool is_opencl_2(LLVMModuleRef module);

// Gives each such kernel a signature, and has firmware/builtins do the launching. Comes before the
// libraries are linked.
void lower_blocks(LLVMModuleRef module);

bool is_block(Value kernel);

}  // namespace heddle::translator
