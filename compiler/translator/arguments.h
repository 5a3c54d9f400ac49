// How a call passes numbers in HSAIL: each argument in a variable of its own, and the result's
// parts in one array.
#pragma once

#include <string>

#include "compiler/translator/values.h"

namespace heddle::translator {

// What follows `function` in its declaration and its definition.
std::string function_heading(Value function, const Values& values);
// At a function's start, and before each of its returns.
void receive_arguments(Value function, Body& body, Values& values);
void give_result(const Scalars& result, Body& body);

// Of a function that has a body.
void translate_call(Value call, Body& body, Values& values);

}  // namespace heddle::translator
