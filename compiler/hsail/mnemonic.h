// Decodes a mnemonic such as ld_v2_global_align(8)_f32.
#pragma once

#include <string_view>

#include "compiler/hsail/module.h"

namespace heddle::hsail {

// The instruction without its operands. `module` and `position` are for messages.
Instruction decode_mnemonic(std::string_view mnemonic, const Module& module,
                            const Position& position);

// The feature outside the subset that a type's name belongs to; empty for any other word.
std::string_view unsupported_type_feature(std::string_view word);

}  // namespace heddle::hsail
