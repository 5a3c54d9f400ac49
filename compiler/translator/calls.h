// Which functions are inlined, and which stay calls.
#pragma once

#include <string>
#include <vector>

#include "compiler/translator/ir.h"

namespace heddle::translator {

// Marks every function that has a body as one or the other. A function stays a call if it recurses,
// is `noinline` or unoptimised, or would add much code. Refuses undefined functions.
void plan_calls(LLVMModuleRef module);

// The function, and after it those that it calls and that have bodies.
std::vector<Value> reached_from(Value function);
// The hidden kernel parameters that any of those reads. A function takes them as arguments.
std::vector<std::string> hidden_parameters_of(Value function);

bool is_hsail(Value function);
bool is_cross_lane(Value function);
// Compiled with -cl-opt-disable.
bool is_unoptimised(Value function);
// Without the types that a mangled name spells out.
std::string plain_name(Value function);
std::string variable_name(Value variable);  // Without its function or namespace.
std::string demangled(std::string_view name);

}  // namespace heddle::translator
