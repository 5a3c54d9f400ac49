#include "gen/links/opcodes.h"

#include <cctype>

namespace heddle::gen {

Label label_of(Opcode opcode) {
  std::string name = "OP_";
  for (const char c : row_of(opcode).mnemonic) name += static_cast<char>(std::toupper(c));
  return {name, static_cast<uint64_t>(opcode)};
}

Signal decode_column(const Shape& s, const std::string& name, const Signal& opcode, int width,
                     const std::function<uint64_t(const InstructionRow&)>& value) {
  std::vector<std::pair<Label, Label>> cases;
  for (const InstructionRow& row : instructions_for(s.target)) {
    if (row.words > 1 && !s.target.has(row)) continue;
    cases.emplace_back(label_of(row.opcode), Label{"", value(row)});
  }
  return lookup(name, opcode, zeros(width), cases);
}

}  // namespace heddle::gen
