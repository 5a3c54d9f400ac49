// Builds pruned SSA form by Cytron's method, dropping copies on the way.
#include <algorithm>
#include <utility>

#include "compiler/finalizer/flow.h"
#include "compiler/finalizer/passes.h"

namespace heddle::finalizer {
namespace {

Graph dominance_frontiers(const Function& function) {
  Graph frontiers(function.blocks.size());
  for (BlockId join = 0; join < function.blocks.size(); ++join) {
    for (BlockId runner : function.blocks[join].predecessors) {
      while (runner != function.blocks[join].dominator &&
             (frontiers[runner].empty() || frontiers[runner].back() != join)) {
        frontiers[runner].push_back(join);
        runner = function.blocks[runner].dominator;
      }
    }
  }
  return frontiers;
}

// For each block, the live variables whose assignments meet there.
Graph merged_variables(const Function& function) {
  const Liveness live = analyse_liveness(function);
  const Graph frontiers = dominance_frontiers(function);
  std::vector<bool> crosses_blocks(function.values);
  for (const auto& variables : live.in) {
    for (const Value variable : variables) crosses_blocks[variable] = true;
  }
  Graph merged(function.blocks.size());
  std::vector<BlockId> pending;
  for (const auto& [variable, assigner] : assignments(function)) {
    if (crosses_blocks[variable]) pending.push_back(assigner);
    while (!pending.empty()) {
      const BlockId id = pending.back();
      pending.pop_back();
      for (const BlockId join : frontiers[id]) {
        if (!merged[join].empty() && merged[join].back() == variable) continue;
        if (!std::ranges::binary_search(live.in[join], variable)) continue;
        merged[join].push_back(variable);
        pending.push_back(join);
      }
    }
  }
  return merged;
}

class Renamer {
 public:
  explicit Renamer(Function& function)
      : function_(function), merged_(merged_variables(function)), current_(function.values, 0) {
    for (Value preload = 0; preload < preload_count; ++preload) {
      current_[preload] = Operand::of(preload);
    }
    function.values = preload_count;
  }

  // Walks the dominator tree, undoing a subtree's assignments on leaving it.
  void rename() {
    std::vector<BlockId> preorder(function_.blocks.size());
    for (BlockId id = 0; id < preorder.size(); ++id) {
      preorder[function_.blocks[id].first_dominated] = id;
    }
    std::vector<size_t> history_after(preorder.size());
    for (const BlockId id : preorder) {
      const size_t kept = id == 0 ? 0 : history_after[function_.blocks[id].dominator];
      for (; history_.size() > kept; history_.pop_back()) {
        current_[history_.back().first] = history_.back().second;
      }
      rename_block(id);
      history_after[id] = history_.size();
    }
  }

 private:
  void set(Value variable, Operand operand) {
    history_.emplace_back(variable, std::exchange(current_[variable], operand));
  }

  Value define(Value variable) {
    const Value value = function_.new_value();
    set(variable, Operand::of(value));
    return value;
  }

  void look_up(Operand& operand) const {
    if (operand.is_value()) operand = current_[operand.value()];
  }

  void rename_block(BlockId id) {
    Block& block = function_.blocks[id];
    for (const Value variable : merged_[id]) block.parameters.push_back(define(variable));
    for (Op op : std::exchange(block.ops, {})) {
      for (Operand& source : op.sources) look_up(source);
      if (op.opcode == Opcode::mov_b32) {
        set(op.result, op.sources[0]);
        continue;
      }
      if (op.result != none) op.result = define(op.result);
      block.ops.push_back(op);
    }
    look_up(block.condition);
    for (Edge& edge : block.edges) {
      for (const Value variable : merged_[edge.target])
        edge.arguments.push_back(current_[variable]);
    }
  }

  Function& function_;
  Graph merged_;
  std::vector<Operand> current_;
  std::vector<std::pair<Value, Operand>> history_;
};

}  // namespace

void enter_ssa(Function& function) {
  analyse_flow(function);
  Renamer(function).rename();
}

}  // namespace heddle::finalizer
