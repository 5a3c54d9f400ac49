// Keeps what effects and branches need, directly or not, and removes the rest.
#include <algorithm>

#include "compiler/finalizer/passes.h"

namespace heddle::finalizer {
namespace {

std::vector<bool> needed_values(const Function& function) {
  // An op, or else a block's parameter.
  struct Origin {
    const Op* op = nullptr;
    BlockId block = none;
    uint32_t index = 0;
  };
  std::vector<Origin> origins(function.values);
  std::vector<bool> needed(function.values);
  std::vector<Value> pending;
  const auto need = [&](Operand operand) {
    if (!operand.is_value() || needed[operand.value()]) return;
    needed[operand.value()] = true;
    pending.push_back(operand.value());
  };
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    const Block& block = function.blocks[id];
    for (uint32_t index = 0; index < block.parameters.size(); ++index) {
      origins[block.parameters[index]] = {.block = id, .index = index};
    }
    for (const Op& op : block.ops) {
      if (op.result != none) origins[op.result].op = &op;
      if (op.has_effect()) std::ranges::for_each(op.sources, need);
    }
    if (block.edges.size() == 2) need(block.condition);
  }
  while (!pending.empty()) {
    const Origin origin = origins[pending.back()];
    pending.pop_back();
    if (origin.op != nullptr) std::ranges::for_each(origin.op->sources, need);
    if (origin.block != none) for_each_argument(function, origin.block, origin.index, need);
  }
  return needed;
}

}  // namespace

void remove_dead_code(Function& function) {
  const std::vector<bool> needed = needed_values(function);
  for (Block& block : function.blocks) {
    std::erase_if(block.ops, [&](const Op& op) { return !op.has_effect() && !needed[op.result]; });
    for (Edge& edge : block.edges) {
      const std::vector<Value>& parameters = function.blocks[edge.target].parameters;
      size_t kept = 0;
      for (size_t index = 0; index < parameters.size(); ++index) {
        if (needed[parameters[index]]) edge.arguments[kept++] = edge.arguments[index];
      }
      edge.arguments.resize(kept);
    }
  }
  for (Block& block : function.blocks) {
    std::erase_if(block.parameters, [&](Value parameter) { return !needed[parameter]; });
  }
}

}  // namespace heddle::finalizer
