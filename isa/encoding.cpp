#include "isa/encoding.h"

namespace heddle {
namespace {

bool is_arithmetic(const InstructionRow& row) {
  return row.unit != Unit::lsu && row.unit != Unit::control;
}

BitField source_field(int source, ImmediateSource replaced) {
  if (source == 0) return field::a;
  if (source == 1) return field::b;
  if (replaced == ImmediateSource::none) return field::c;
  return replaced == ImmediateSource::a ? field::a : field::b;
}

bool has_immediate(const Instruction& instruction) {
  const InstructionRow& row = row_of(instruction.opcode);
  return row.accesses_memory() ? row.form != Form::compare_swap
                               : instruction.immediate_source != ImmediateSource::none;
}

bool segment_allowed(const InstructionRow& row, Segment segment) {
  if (row.words > 1) return segment <= Segment::group;
  if (segment == Segment::kernarg) return row.form == Form::load;
  return segment != Segment::private_ || !row.is_atomic();
}

}  // namespace

bool Instruction::reads_register(int source) const {
  return source < row_of(opcode).sources() && static_cast<int>(immediate_source) != source + 1 &&
         !(source == 0 && absolute);
}

uint64_t encode(const Instruction& instruction) {
  if (instruction.opcode == Opcode::illegal) return 0;
  const InstructionRow& row = row_of(instruction.opcode);
  uint64_t word = field::opcode.place(static_cast<uint64_t>(instruction.opcode));
  if (row.writes_register()) word |= field::d.place(instruction.d);
  for (int source = 0; source < 3; ++source) {
    if (!instruction.reads_register(source)) continue;
    word |= source_field(source, instruction.immediate_source)
                .place(instruction.sources[static_cast<size_t>(source)]);
  }
  if (has_immediate(instruction)) word |= field::immediate.place(instruction.immediate);
  if (is_arithmetic(row)) {
    word |= field::immediate_source.place(static_cast<uint64_t>(instruction.immediate_source)) |
            field::ftz.place(instruction.ftz ? 1 : 0);
  } else if (row.accesses_memory()) {
    word |= field::segment.place(static_cast<uint64_t>(instruction.segment)) |
            field::absolute.place(instruction.absolute ? 1 : 0) |
            field::fresh.place(instruction.fresh && row.form == Form::load ? 1 : 0);
  } else if (row.form == Form::jump || row.form == Form::branch) {
    word |= field::target.place(instruction.target) |
            field::reconvergence.place(instruction.reconvergence);
  }
  return word;
}

Instruction decode(uint64_t word) {
  const uint64_t opcode = field::opcode.get(word);
  Instruction instruction{.opcode = static_cast<Opcode>(opcode)};
  if (opcode == 0 || (opcode > instruction_table.size() && !plugin_row(instruction.opcode)))
    return {};
  const InstructionRow& row = row_of(instruction.opcode);
  if (is_arithmetic(row)) {
    instruction.immediate_source = static_cast<ImmediateSource>(field::immediate_source.get(word));
    instruction.ftz = field::ftz.get(word) != 0;
  } else if (row.accesses_memory()) {
    instruction.segment = static_cast<Segment>(field::segment.get(word));
    instruction.absolute = field::absolute.get(word) != 0;
    instruction.fresh = row.form == Form::load && field::fresh.get(word) != 0;
    if (!segment_allowed(row, instruction.segment)) return {};
  } else if (row.form == Form::jump || row.form == Form::branch) {
    instruction.target = static_cast<uint32_t>(field::target.get(word));
    instruction.reconvergence = static_cast<uint32_t>(field::reconvergence.get(word));
  }
  if (row.writes_register())
    instruction.d = static_cast<uint8_t>(field::d.get(word) & ~(row.words - 1U));
  for (int source = 0; source < 3; ++source) {
    if (!instruction.reads_register(source)) continue;
    instruction.sources[static_cast<size_t>(source)] =
        static_cast<uint8_t>(source_field(source, instruction.immediate_source).get(word) &
                             ~(row.words_of(static_cast<size_t>(source)) - 1U));
  }
  if (has_immediate(instruction)) {
    instruction.immediate = static_cast<uint32_t>(field::immediate.get(word));
  }
  return instruction;
}

}  // namespace heddle
