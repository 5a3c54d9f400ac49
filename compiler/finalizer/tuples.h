// Doubles and vectors, whose words must lie in consecutive registers.
#pragma once

#include "compiler/finalizer/builder.h"

namespace heddle::finalizer {

// Emits an instruction of the DP unit. The sources and the result have two words each.
Words emit_on_doubles(Builder& b, Opcode opcode, const std::vector<Words>& sources);

// Gives each word of a tuple a value, and turns packs and parts into copies.
void split_tuples(Function& function);

// After that: for each value, the length of the longest tuple that it is a word of, or 1.
std::vector<uint8_t> tuple_lengths(const Function& function);

}  // namespace heddle::finalizer
