// Translates a kernel and the functions that it calls to ops on 32-bit variables.
#pragma once

#include <cstddef>
#include <deque>
#include <memory>

#include "compiler/finalizer/ir.h"
#include "compiler/finalizer/storage.h"
#include "compiler/hsail/module.h"
#include "isa/code_object.h"

namespace heddle::finalizer {

// Of statements, ops and blocks before optimisation.
inline constexpr size_t max_lowered_size = 4'000'000;

struct LoweredKernel {
  Kernel kernel;  // All but its code and registers.
  Function function;
  std::deque<Function> subroutines;          // Already in SSA form and optimised.
  std::unique_ptr<hsail::Position> heading;  // Of the ops that belong to no one statement.
};

LoweredKernel lower(const hsail::Module& module, const MemoryUse& use,
                    const hsail::Function& source, const Target& target);

}  // namespace heddle::finalizer
