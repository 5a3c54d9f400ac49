#pragma once

#include "compiler/translator/arithmetic.h"

namespace heddle::translator {

// Computes one element of an LLVM intrinsic such as "fma" or "sadd.sat": one number, or a number
// and an overflow flag. Gives none for an intrinsic that it does not know.
Scalars compute_intrinsic(Body& body, std::string_view name, const Scalars& arguments);

}  // namespace heddle::translator
