// What the generator needs to know of the hand-written datapaths in rtl/, heddle_sp and
// heddle_sfu_lane. docs/internals/arithmetic.md describes them.
#pragma once

#include <cstdint>
#include <span>

#include "isa/plugin_instructions.h"
#include "support/embedded_file.h"

namespace heddle {

inline constexpr int sp_control_bits = 20;
inline constexpr int sfu_control_bits = 23;

// The `control` input that makes its unit's cell execute an SP or SFU instruction; 0 for one that
// goes round the cell. The core gives the clock instructions their count as operand a.
uint32_t control_word(const InstructionRow& row);

// The Verilog files, one module each.
std::span<const EmbeddedFile> cell_files();

}  // namespace heddle
