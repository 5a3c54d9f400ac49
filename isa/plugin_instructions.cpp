#include "isa/plugin_instructions.h"

#include <atomic>
#include <regex>

#include "support/error.h"

namespace heddle {
namespace {

std::array<PluginInstruction, max_plugin_instructions> added_instructions;
std::atomic<size_t> added_count = 0;

}  // namespace

Opcode add_plugin_instruction(const std::string& signature, int latency, LaneMeaning meaning) {
  const std::string type = R"(\s*(int|uint|float)\b\s*)";
  const std::string operand = type + R"(\w*\s*)";
  const std::regex form(
      fmt::format(R"({0}([A-Za-z]\w*)\s*\({1}(?:,{1})?(?:,{1})?\)\s*)", type, operand));
  std::smatch parts;
  if (signature.size() > 200 || !std::regex_match(signature, parts, form)) {
    fail(Status::bad_input,
         "write the signature as in \"int name(uint a, float b)\": a result and one to three "
         "operands, each an int, a uint or a float");
  }
  if (latency < 1 || latency > max_plugin_latency) {
    fail(Status::bad_input, "the latency must be from 1 to {}", max_plugin_latency);
  }
  if (std::ranges::count(plugin_instructions(), parts.str(2), &PluginInstruction::name) > 0) {
    fail(Status::bad_input, "there is an instruction {} already", parts.str(2));
  }
  if (added_count == max_plugin_instructions) {
    fail(Status::bad_input, "plugins may add at most {} instructions", max_plugin_instructions);
  }
  PluginInstruction& added = added_instructions.at(added_count);
  added = {{}, signature, parts[2], {parts[1]}, std::max(latency, sp_latency), meaning};
  for (size_t part = 3; part < parts.size(); ++part) {
    if (parts[part].matched) added.types.push_back(parts[part]);
  }
  added.row = {.opcode = static_cast<Opcode>(first_plugin_opcode + added_count),
               .mnemonic = added.name,
               .unit = latency <= sp_latency ? Unit::sp : Unit::sfu,
               .form = std::array{Form::d_a, Form::d_a_b, Form::d_a_b_c}.at(added.types.size() - 2),
               .feature = Feature::plugin,
               .meaning = added.signature};
  ++added_count;
  return added.row.opcode;
}

std::span<const PluginInstruction> plugin_instructions() {
  return std::span(added_instructions).first(added_count);
}

const PluginInstruction& plugin_instruction(Opcode opcode) {
  return added_instructions.at(static_cast<size_t>(opcode) - first_plugin_opcode);
}

const InstructionRow* plugin_row(Opcode opcode) {
  const size_t place = static_cast<size_t>(opcode) - first_plugin_opcode;
  return place < added_count ? &added_instructions[place].row : nullptr;
}

std::vector<InstructionRow> instructions_for(const Target& target) {
  std::vector<InstructionRow> rows(instruction_table.begin(), instruction_table.end());
  for (const PluginInstruction& added : plugin_instructions()) {
    if (target.has(added.row)) rows.push_back(added.row);
  }
  return rows;
}

}  // namespace heddle
