#pragma once

#include "compiler/frontend/opencl.h"
#include "isa/code_object.h"

namespace heddle {

// Finalizes a program. A kernel whose unrolled loops are all that keeps its warps from filling the
// core gets rolled ones, since warps hide latency better than unrolling does.
CodeObject finalize_opencl(const OpenclResult& program, const std::string& name,
                           const Target& target);

}  // namespace heddle
