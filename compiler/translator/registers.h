// Fits a body into HSAIL's registers: 128 $c, and 2048 words for $s and $d together. The finalizer
// does the real allocation, so a name is reused only once the fresh ones have run out.
#pragma once

#include "compiler/translator/body.h"

namespace heddle::translator {

// The $c registers from here on are never given out. An instruction has at most four operands.
inline constexpr int first_spare_condition = 124;

// The name of each register, given its width; nothing if there are too few. A condition gets an $s
// register when no $c register is free.
std::optional<std::vector<std::string>> name_registers(const std::vector<Block>& blocks,
                                                       const std::vector<size_t>& layout,
                                                       const std::vector<int>& bits);

}  // namespace heddle::translator
