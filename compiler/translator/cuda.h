// Makes clang's CUDA look like its OpenCL C, so that the rest of the translator serves both.
#pragma once

#include "compiler/translator/ir.h"

namespace heddle::translator {

// The parameter that holds the address of all `extern __shared__` arrays.
inline constexpr std::string_view dynamic_shared_symbol = "%__dynamic_shared";
// A kernel's name as its source spells it.
inline constexpr std::string_view source_name_mark = "heddle-name";
// The headers call this with a TrapCause.
inline constexpr std::string_view cuda_trap = "__cuda_trap";

struct CudaModes {
  bool unoptimised = false;
  bool fast_math = false;
  bool variables_only = false;
};

bool is_cuda(LLVMModuleRef module);
// Comes before the libraries are linked.
void adopt_cuda(LLVMModuleRef module, const CudaModes& modes);
// Gives threadIdx and its kind, and `extern __shared__` arrays, their values. Comes after inlining.
void lower_builtin_variables(Value function);

// Whether the source defines it. Then its address is the same in every kernel.
bool is_cuda_variable(Value variable);
// Whether the host can name it too.
bool is_cuda_symbol(Value variable);
// What tells the runtime where such a one is, or else "".
std::string symbol_pragma(Value variable, const std::string& symbol);

}  // namespace heddle::translator
