#pragma once

#include <functional>
#include <set>
#include <string>

#include "compiler/translator/ir.h"

namespace heddle::translator {

// Takes a module to functions that call only each other, intrinsics and HSAIL instructions, and
// that are optimised for a SIMT core. `link_libraries` defines the functions that the module
// declares at the time. The `rolled` kernels have only those loops unrolled that then vanish, or
// that ask for it.
void optimize(LLVMModuleRef module, const std::function<void()>& link_libraries,
              const std::set<std::string>& rolled);

}  // namespace heddle::translator
