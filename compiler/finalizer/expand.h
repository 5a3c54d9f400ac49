// Expands the HSAIL instructions that neither touch memory nor branch. Each function takes the
// instruction's sources, in order, and returns its destination.
#pragma once

#include <array>
#include <vector>

#include "compiler/finalizer/numbers.h"
#include "compiler/hsail/module.h"
#include "isa/target.h"

namespace heddle::finalizer {

class Subroutines;

using Sources = std::vector<Words>;

Words expand_integer(Builder& b, const hsail::Instruction& instruction, const Sources& sources);
Words expand_float(Builder& b, const hsail::Instruction& instruction, const Sources& sources,
                   const Target& target, Subroutines& subroutines);
Words expand_class(Builder& b, const hsail::Instruction& instruction, const Sources& sources);
Words expand_comparison(Builder& b, const hsail::Instruction& instruction, const Sources& sources);
Words expand_conversion(Builder& b, const hsail::Instruction& instruction, const Words& source);

// The second rounds to nearest even.
Word half_to_float(Word half);
Word float_to_half(Word x);
Word imitate_native(Opcode opcode, Word x);

// What is known about a launch before it happens.
struct Launch {
  uint32_t lanes = 0;
  std::array<uint32_t, 3> group_size{};  // 0 where it may be anything.
};

// Ids, sizes, the clock and the cross-lane instructions.
Words expand_query(Builder& b, const hsail::Instruction& instruction, const Sources& sources,
                   const Launch& launch);

inline constexpr uint32_t sign_bit = 1U << 31;

}  // namespace heddle::finalizer
