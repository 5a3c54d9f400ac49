// The instructions that plugins have added in this process. Each keeps the opcode that it got.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "isa/target.h"

namespace heddle {

// The cycles from the SP's operands to its result. An instruction that needs more runs in the SFU.
inline constexpr int sp_latency = 6;
inline constexpr int max_plugin_latency = 64;

using LaneMeaning = uint32_t (*)(uint32_t a, uint32_t b, uint32_t c);

struct PluginInstruction {
  InstructionRow row;
  std::string signature;           // As in "int dot4(uint a, uint b, int sum)".
  std::string name;                // By which kernels call it.
  std::vector<std::string> types;  // Of its result, then of its operands.
  int latency = 0;
  LaneMeaning meaning = nullptr;  // Null in a process that only compiles.
};

// A signature that is malformed or taken, or one too many, is bad input.
Opcode add_plugin_instruction(const std::string& signature, int latency, LaneMeaning meaning);

std::span<const PluginInstruction> plugin_instructions();
const PluginInstruction& plugin_instruction(Opcode opcode);

// The whole table, and then those of plugins that the target has.
std::vector<InstructionRow> instructions_for(const Target& target);

}  // namespace heddle
