#include "gen/links/opcodes.h"

#include <cctype>

namespace heddle::gen {

Label label_of(Opcode opcode) {
  std::string name = "OP_";
  for (const char c : row_of(opcode).mnemonic) name += static_cast<char>(std::toupper(c));
  return {name, static_cast<uint64_t>(opcode)};
}

Signal decode_column(const std::string& name, const Signal& opcode, int width,
                     const std::function<uint64_t(const InstructionRow&)>& value) {
  std::vector<std::pair<Label, Label>> cases;
  cases.reserve(instruction_table.size());
  for (const InstructionRow& row : instruction_table) {
    cases.emplace_back(label_of(row.opcode), Label{"", value(row)});
  }
  return lookup(name, opcode, zeros(width), cases);
}

}  // namespace heddle::gen
