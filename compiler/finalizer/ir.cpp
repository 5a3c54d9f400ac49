#include "compiler/finalizer/ir.h"

#include <algorithm>

namespace heddle::finalizer {

bool Op::is_pure() const {
  if (step != Step::none) return !is_fixed();
  switch (opcode) {
    case Opcode::clock_u32:
    case Opcode::clockhi_u32:
    case Opcode::activelanepermute_b32:
    case Opcode::activelanemask_b32:
    case Opcode::activelanemaskhi_b32:
      return false;
    default:
      return (row().unit != Unit::lsu && row().unit != Unit::control) ||
             access == Access::invariant;
  }
}

bool Op::has_effect() const {
  return !row().writes_register() || row().is_atomic() || access >= Access::ordered;
}

float Block::frequency() const { return static_cast<float>(1U << (3 * std::min(loop_depth, 6U))); }

std::vector<Value> parameters_fed(const Function& function) {
  std::vector<Value> fed(function.values, none);
  for (const Block& block : function.blocks) {
    for (const Edge& edge : block.edges) {
      const Block& target = function.blocks[edge.target];
      for (size_t index = 0; index < edge.arguments.size(); ++index) {
        const Operand argument = edge.arguments[index];
        // A loop's own parameter matters most.
        if (argument.is_value() && (fed[argument.value()] == none || target.dominates(block))) {
          fed[argument.value()] = target.parameters[index];
        }
      }
    }
  }
  return fed;
}

void rename_values(Function& function, const std::vector<Value>& names) {
  for_each_operand(function, [&](Operand& operand) {
    if (operand.is_value()) operand = Operand::of(names[operand.value()]);
  });
  for (Block& block : function.blocks) {
    for (Op& op : block.ops) {
      if (op.result != none) op.result = names[op.result];
    }
    std::erase_if(block.ops,
                  [](const Op& op) { return op.is_copy() && op.sources[0].value() == op.result; });
  }
}

Op make_copy(Value result, Operand source, const hsail::Position* position) {
  return {.opcode = Opcode::mov_b32, .result = result, .sources = {source}, .position = position};
}

}  // namespace heddle::finalizer
