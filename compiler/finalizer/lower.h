// Translates a kernel, with the functions it calls inlined, to ops on 32-bit variables.
#pragma once

#include <cstddef>

#include "compiler/finalizer/ir.h"
#include "compiler/finalizer/storage.h"
#include "compiler/hsail/module.h"
#include "isa/code_object.h"

namespace heddle::finalizer {

inline constexpr size_t max_call_depth = 64;
// Of statements, ops and blocks before optimisation.
inline constexpr size_t max_lowered_size = 4'000'000;

struct LoweredKernel {
  Kernel kernel;  // All but its code and registers.
  Function function;
};

LoweredKernel lower(const hsail::Module& module, const MemoryUse& use,
                    const hsail::Function& source, const Target& target);

}  // namespace heddle::finalizer
