// Replaces what HSAIL has no instruction for with calls to the `__heddle_` functions of
// firmware/builtins. The caller links and inlines those.
#pragma once

#include "compiler/translator/ir.h"

namespace heddle::translator {

// What clang makes of __builtin_memcmp and __builtin_bcmp.
bool is_memcmp(Value function);

// Rounding, memcmp, traps and prefetches.
void lower_operations(Value function);

// Where the build options allow it. The first comes before the libraries are linked.
void choose_native_functions(Value function);
void choose_native_divisions(Value function);
// Arithmetic on `long long`, which has 128 bits. LLVM narrows most of it, so this comes last.
void lower_wide_arithmetic(Value function);

}  // namespace heddle::translator
