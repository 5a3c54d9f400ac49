// Translates the LLVM instructions that do not transfer control.
#pragma once

#include "compiler/translator/values.h"

namespace heddle::translator {

void translate_operation(Value instruction, Body& body, Values& values);

}  // namespace heddle::translator
