// Expands the HSAIL instructions that neither touch memory nor branch. Each function takes the
// instruction's sources, in order, and returns its destination.
#pragma once

#include <array>
#include <vector>

#include "compiler/finalizer/builder.h"
#include "compiler/hsail/module.h"

namespace heddle::finalizer {

using Sources = std::vector<Words>;

Words expand_integer(Builder& b, const hsail::Instruction& instruction, const Sources& sources);
Words expand_float(Builder& b, const hsail::Instruction& instruction, const Sources& sources);
Words expand_class(Builder& b, const Sources& sources);
Words expand_comparison(Builder& b, const hsail::Instruction& instruction, const Sources& sources);
Words expand_conversion(Builder& b, const hsail::Instruction& instruction, const Words& source);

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
