#include "compiler/hsail/module.h"

#include "support/error.h"

namespace heddle::hsail {

std::string Module::location(const Position& position) const {
  if (position.line == 0) return fmt::format("{}:{}", source_name, position.hsail_line);
  return fmt::format("{}:{}", files[position.file], position.line);
}

void Module::fail_at(const Position& position, std::string_view message) const {
  fail(Status::bad_input, "{}: {}", location(position), message);
}

void Module::unsupported(const Position& position, std::string_view feature) const {
  fail_at(position, fmt::format("Heddle does not support {}", feature));
}

Type operand_type(const Instruction& instruction, char letter) {
  if (letter == 's' || letter == 'w') return instruction.source_type;
  if (letter == 'u' || letter == 'n') return Type::u32;
  return letter == 'c' ? Type::b1 : instruction.type;
}

std::string operand_letters(const Instruction& instruction) {
  const OperationRow& row = row_of(instruction.operation);
  std::string letters(row.operands);
  if ((row.modifiers & modifiers::atomic) != 0 && instruction.atomic != Atomic::ld) {
    letters += instruction.atomic == Atomic::cas ? "tt" : "t";
  }
  return letters;
}

const std::vector<Directive::Argument>* find_pragma(const Function& function,
                                                    std::string_view name) {
  for (const Statement& statement : function.body) {
    const auto* found = std::get_if<Directive>(&statement.content);
    if (found == nullptr || found->name != "pragma" || found->arguments.empty()) continue;
    if (found->arguments[0].text == name) return &found->arguments;
  }
  return nullptr;
}

std::span<const Operand> callees_of(const Instruction& instruction) {
  if (instruction.operation == Operation::call) return std::span(instruction.operands).first(1);
  if (instruction.operation == Operation::scall) return instruction.operands[3].items;
  return {};
}

}  // namespace heddle::hsail
