// Turns the instruction table into decoding logic.
#pragma once

#include "gen/links/shape.h"

namespace heddle::gen {

inline constexpr int opcode_bits = field::opcode.width;

Label label_of(Opcode opcode);

// A column of the table: `value` of the row that `opcode` names, or 0 if it names none.
Signal decode_column(const Shape& s, const std::string& name, const Signal& opcode, int width,
                     const std::function<uint64_t(const InstructionRow&)>& value);

inline Signal slice(const Signal& word, const BitField& field) {
  return word.slice(field.low, field.width);
}

}  // namespace heddle::gen
