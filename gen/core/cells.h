// What the generator needs to know of the hand-written datapaths in rtl/, heddle_sp and
// heddle_sfu_lane. docs/arithmetic.md describes them.
#pragma once

#include <cstdint>
#include <span>

#include "isa/instruction_table.h"
#include "support/embedded_file.h"

namespace heddle {

// For operands presented in cycle t, heddle_sp holds the result in cycle t + sp_latency.
inline constexpr int sp_latency = 6;

inline constexpr int sp_control_bits = 20;
inline constexpr int sfu_control_bits = 23;

// The `control` input that makes the cell execute an opcode, or 0 for one that it does not execute.
// The clock instructions get mov_b32's word: the core supplies the count as operand a.
uint32_t sp_control(Opcode opcode);
uint32_t sfu_control(Opcode opcode);

// The Verilog files, one module each.
std::span<const EmbeddedFile> cell_files();

}  // namespace heddle
