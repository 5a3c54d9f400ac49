// Simplifies control flow. No op is ever copied, so neither is a barrier.
#include <algorithm>
#include <utility>

#include "compiler/finalizer/flow.h"
#include "compiler/finalizer/passes.h"

namespace heddle::finalizer {
namespace {

// A branch stops its warp's fetch for about as long as this many instructions take.
constexpr size_t max_select_ops = 8;
// Bounds the walk through empty blocks, which may form a cycle.
constexpr int max_hops = 16;

bool is_empty(const Block& block) { return block.parameters.empty() && block.ops.empty(); }

// Where an edge leads once it has passed through blocks that only jump.
Edge far_end(const Function& function, Edge edge) {
  for (int hop = 0; hop < max_hops; ++hop) {
    const Block& block = function.blocks[edge.target];
    if (!is_empty(block) || block.edges.size() != 1) break;
    edge = block.edges[0];
  }
  return edge;
}

class BranchSimplifier {
 public:
  explicit BranchSimplifier(Function& function) : function_(function) {
    for (const Block& block : function.blocks) incoming_.push_back(block.predecessors.size());
  }

  bool run() {
    for (BlockId id = 0; id < function_.blocks.size(); ++id) {
      Block& block = function_.blocks[id];
      do {
        skip_empty_blocks(block);
      } while (block.edges.size() == 2 ? fold_branch(block) || make_selects(block) : absorb(id));
    }
    return changed_;
  }

 private:
  // Replaces a block's edges, and empties the blocks that can then no longer be reached.
  bool set_edges(Block& block, std::vector<Edge> edges) {
    for (const Edge& edge : edges) ++incoming_[edge.target];
    std::vector<Edge> dropped = std::exchange(block.edges, std::move(edges));
    while (!dropped.empty()) {
      const BlockId target = dropped.back().target;
      dropped.pop_back();
      if (--incoming_[target] != 0) continue;
      std::ranges::move(std::exchange(function_.blocks[target].edges, {}), back_inserter(dropped));
    }
    changed_ = true;
    return true;
  }

  void skip_empty_blocks(Block& block) {
    std::vector<Edge> edges = block.edges;
    for (Edge& edge : edges) edge = far_end(function_, edge);
    if (!std::ranges::equal(edges, block.edges, {}, &Edge::target, &Edge::target)) {
      set_edges(block, std::move(edges));
    }
  }

  bool fold_branch(Block& block) {
    return block.condition.is_constant() &&
           set_edges(block, {block.edges[block.condition != 0 ? 0 : 1]});
  }

  // Appends the block that only this one jumps to.
  bool absorb(BlockId id) {
    Block& block = function_.blocks[id];
    if (block.edges.empty()) return false;
    const Edge& edge = block.edges[0];
    if (edge.target == id || incoming_[edge.target] != 1) return false;
    const Block& next = function_.blocks[edge.target];
    for (size_t index = 0; index < next.parameters.size(); ++index) {
      block.ops.push_back(make_copy(next.parameters[index], edge.arguments[index], block.position));
    }
    std::ranges::copy(next.ops, back_inserter(block.ops));
    block.condition = next.condition;
    block.position = next.position;
    return set_edges(block, next.edges);
  }

  // Whether the edge leads to a block of its own that all lanes may as well run.
  [[nodiscard]] bool is_harmless_arm(const Edge& edge) const {
    const Block& arm = function_.blocks[edge.target];
    return incoming_[edge.target] == 1 && arm.parameters.empty() && arm.edges.size() == 1 &&
           std::ranges::all_of(
               arm.ops, [](const Op& op) { return op.is_pure() && op.row().unit == Unit::sp; });
  }

  bool make_selects(Block& block) {
    std::vector<Edge> ends = block.edges;
    std::vector<Op> ops;
    for (Edge& end : ends) {
      if (!function_.is_optimised || !is_harmless_arm(end)) continue;
      const Block& arm = function_.blocks[end.target];
      std::ranges::copy(arm.ops, back_inserter(ops));
      end = arm.edges[0];
    }
    if (ends[0].target != ends[1].target) return false;
    std::vector<size_t> differing;
    for (size_t index = 0; index < ends[0].arguments.size(); ++index) {
      if (ends[0].arguments[index] != ends[1].arguments[index]) differing.push_back(index);
    }
    // Two edges straight to one block always go: leave_ssa could not tell their copies apart.
    if (!ops.empty() && ops.size() + differing.size() > max_select_ops) return false;
    std::ranges::copy(ops, back_inserter(block.ops));
    for (const size_t index : differing) {
      Operand& argument = ends[0].arguments[index];
      block.ops.push_back({.opcode = Opcode::cmov_b32,
                           .result = function_.new_value(),
                           .sources = {block.condition, argument, ends[1].arguments[index]},
                           .position = block.position});
      argument = Operand::of(block.ops.back().result);
    }
    return set_edges(block, {ends[0]});
  }

  Function& function_;
  std::vector<size_t> incoming_;
  bool changed_ = false;
};

}  // namespace

bool simplify_branches(Function& function) {
  const bool changed = BranchSimplifier(function).run();
  if (changed) analyse_flow(function);
  return changed;
}

void shorten_jumps(Function& function) {
  std::vector<Block>& blocks = function.blocks;
  const auto only_returns = [&](const Edge& edge) {
    return is_empty(blocks[edge.target]) && blocks[edge.target].edges.empty();
  };
  std::vector<Block> returns;
  for (Block& block : blocks) {
    for (Edge& edge : block.edges) edge = far_end(function, edge);
  }
  for (Block& block : blocks) {
    if (block.edges.size() == 2 && block.edges[0].target == block.edges[1].target) {
      block.edges.pop_back();
    }
    if (block.edges.size() == 1 && only_returns(block.edges[0])) {
      block.position = blocks[block.edges[0].target].position;
      block.edges.clear();
    }
    for (Edge& edge : block.edges) {
      if (!only_returns(edge)) continue;
      returns.push_back(blocks[edge.target]);
      edge.target = static_cast<BlockId>(blocks.size() + returns.size() - 1);
    }
  }
  std::ranges::move(returns, back_inserter(blocks));
  analyse_flow(function);
}

}  // namespace heddle::finalizer
