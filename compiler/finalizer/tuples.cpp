#include "compiler/finalizer/tuples.h"

#include <algorithm>
#include <utility>

namespace heddle::finalizer {

Words emit_on_doubles(Builder& b, Opcode opcode, const std::vector<Words>& sources) {
  Op op{.opcode = opcode};
  bool has_immediate = false;
  for (size_t index = 0; index < sources.size(); ++index) {
    const Words& words = sources[index];
    const bool fits =
        words[0] == 0 && words[1].is_constant() && !std::exchange(has_immediate, true);
    op.sources[index] =
        fits ? words[1]
             : b.emit({.sources = {words[0], words[1]}, .offset = 1, .step = Step::pack});
  }
  const Operand pair = b.emit(op);
  return {b.emit({.sources = {pair}, .offset = 0, .step = Step::part}),
          b.emit({.sources = {pair}, .offset = 1, .step = Step::part})};
}

void split_tuples(Function& function) {
  function.is_ssa = false;
  std::vector<Value> first_word(function.values, none);
  for (const Block& block : function.blocks) {
    for (const Op& op : block.ops) {
      const uint32_t words = op.step == Step::pack ? 2 * op.offset : op.row().words;
      if (op.result == none || words == 1) continue;
      first_word[op.result] = function.new_value(words);
    }
  }
  // The two pairs of a quad serve nothing else, so they are made in its place.
  for (const Block& block : function.blocks) {
    for (const Op& op : block.ops) {
      if (op.step != Step::pack || op.offset != 2) continue;
      first_word[op.sources[0].value()] = first_word[op.result];
      first_word[op.sources[1].value()] = first_word[op.result] + 2;
    }
  }
  const auto renamed = [&](Value value) {
    return first_word[value] == none ? value : first_word[value];
  };
  for (Block& block : function.blocks) {
    for (Op op : std::exchange(block.ops, {})) {
      if (op.result != none) op.result = renamed(op.result);
      for (Operand& source : op.sources) {
        if (source.is_value()) source = Operand::of(renamed(source.value()));
      }
      if (op.step == Step::part) {
        block.ops.push_back(
            make_copy(op.result, Operand::of(op.sources[0].value() + op.offset), op.position));
      } else if (op.step != Step::pack) {
        block.ops.push_back(op);
      } else if (op.offset == 1) {
        for (uint32_t word = 0; word < 2; ++word)
          block.ops.push_back(make_copy(op.result + word, op.sources[word], op.position));
      }
    }
  }
}

std::vector<uint8_t> tuple_lengths(const Function& function) {
  std::vector<uint8_t> lengths(function.values, 1);
  for (const Block& block : function.blocks) {
    for (const Op& op : block.ops) {
      const InstructionRow& row = op.row();
      if (row.words == 1) continue;
      const auto note = [&](Value value) { lengths[value] = std::max(lengths[value], row.words); };
      for_each_written(op, note);
      Op data = op;
      if (row.accesses_memory()) data.sources[0] = {};
      for_each_read(data, note);
    }
  }
  return lengths;
}

}  // namespace heddle::finalizer
