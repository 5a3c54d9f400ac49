#include "compiler/finalizer/flow.h"

#include <algorithm>

#include "support/error.h"

namespace heddle::finalizer {
namespace {

// A node's last successor comes right after it, if it can.
std::vector<uint32_t> reverse_postorder(const Graph& graph) {
  std::vector<uint32_t> order;
  std::vector<bool> seen(graph.size());
  std::vector<std::pair<uint32_t, size_t>> path{{0, 0}};
  seen[0] = true;
  while (!path.empty()) {
    auto& [node, next] = path.back();
    if (next == graph[node].size()) {
      order.push_back(node);
      path.pop_back();
    } else if (const uint32_t successor = graph[node][next++]; !seen[successor]) {
      seen[successor] = true;
      path.emplace_back(successor, 0);
    }
  }
  std::ranges::reverse(order);
  return order;
}

std::vector<uint32_t> ranks_in(const std::vector<uint32_t>& order, size_t nodes) {
  std::vector<uint32_t> ranks(nodes, none);
  for (uint32_t rank = 0; rank < order.size(); ++rank) ranks[order[rank]] = rank;
  return ranks;
}

// Successors are listed so that the one deeper in loops, or else the earlier, is laid out first.
Graph graph_of(const Function& function) {
  Graph graph(function.blocks.size());
  for (BlockId id = 0; id < graph.size(); ++id) {
    for (const Edge& edge : function.blocks[id].edges) graph[id].push_back(edge.target);
    std::ranges::sort(graph[id], {}, [&](BlockId successor) {
      return std::pair(function.blocks[successor].loop_depth, ~successor);
    });
  }
  return graph;
}

void sort_blocks(Function& function) {
  const std::vector<BlockId> order = reverse_postorder(graph_of(function));
  const std::vector<BlockId> renamed = ranks_in(order, function.blocks.size());
  std::vector<Block> blocks;
  blocks.reserve(order.size());
  for (const BlockId id : order) {
    blocks.push_back(std::move(function.blocks[id]));
    blocks.back().predecessors.clear();
  }
  for (BlockId id = 0; id < blocks.size(); ++id) {
    for (Edge& edge : blocks[id].edges) {
      edge.target = renamed[edge.target];
      blocks[edge.target].predecessors.push_back(id);
    }
  }
  function.blocks = std::move(blocks);
}

void find_dominators(Function& function) {
  std::vector<Block>& blocks = function.blocks;
  const std::vector<BlockId> dominators = immediate_dominators(graph_of(function));
  std::vector<uint32_t> sizes(blocks.size(), 1);
  for (size_t id = blocks.size() - 1; id > 0; --id) sizes[dominators[id]] += sizes[id];
  // A block's range grows as its children take theirs.
  for (size_t id = 0; id < blocks.size(); ++id) {
    Block& block = blocks[id];
    block.dominator = dominators[id];
    block.first_dominated = id == 0 ? 0 : blocks[block.dominator].end_dominated;
    block.end_dominated = block.first_dominated + 1;
    if (id != 0) blocks[block.dominator].end_dominated += sizes[id];
  }
}

// A cycle with several entries counts as no loop, which affects only heuristics.
void find_loops(Function& function) {
  std::vector<Block>& blocks = function.blocks;
  for (Block& block : blocks) block.loop_depth = 0;
  std::vector<BlockId> last_header(blocks.size(), none);
  for (BlockId header = 0; header < blocks.size(); ++header) {
    std::vector<BlockId> pending;
    for (const BlockId latch : blocks[header].predecessors) {
      if (blocks[header].dominates(blocks[latch])) pending.push_back(latch);
    }
    while (!pending.empty()) {
      const BlockId member = pending.back();
      pending.pop_back();
      if (std::exchange(last_header[member], header) == header) continue;
      if (++blocks[member].loop_depth > max_loop_depth) {
        fail(Status::bad_input, "{} nests loops past the limit of {}", function.description,
             max_loop_depth);
      }
      if (member != header) std::ranges::copy(blocks[member].predecessors, back_inserter(pending));
    }
  }
}

// Each value with each block that reads it without assigning it first, sorted.
std::vector<std::pair<Value, BlockId>> exposed_reads(const Function& function) {
  std::vector<std::pair<Value, BlockId>> reads;
  std::vector<BlockId> last_seen(function.values, none);
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    const Block& block = function.blocks[id];
    const auto read = [&](Operand operand) {
      if (operand.is_value() && std::exchange(last_seen[operand.value()], id) != id) {
        reads.emplace_back(operand.value(), id);
      }
    };
    for (const Value parameter : block.parameters) last_seen[parameter] = id;
    for (const Op& op : block.ops) {
      if (function.is_ssa) {
        std::ranges::for_each(op.sources, read);
        if (op.result != none) last_seen[op.result] = id;
      } else {
        for_each_read(op, [&](Value value) { read(Operand::of(value)); });
        for_each_written(op, [&](Value value) { last_seen[value] = id; });
      }
    }
    for_each_exit_operand(block, read);
  }
  std::ranges::sort(reads);
  return reads;
}

// Appends to a list that ends with `value` if it holds it at all.
bool add_once(std::vector<Value>& list, Value value) {
  if (!list.empty() && list.back() == value) return false;
  list.push_back(value);
  return true;
}

}  // namespace

// Cooper, Harvey and Kennedy's iteration, on nodes numbered in reverse postorder.
std::vector<uint32_t> immediate_dominators(const Graph& graph) {
  const std::vector<uint32_t> order = reverse_postorder(graph);
  const std::vector<uint32_t> ranks = ranks_in(order, graph.size());
  // Latest first, so that the meeting point climbs a long chain only once.
  Graph predecessors(order.size());
  for (size_t rank = order.size(); rank-- > 0;) {
    for (const uint32_t successor : graph[order[rank]]) {
      predecessors[ranks[successor]].push_back(static_cast<uint32_t>(rank));
    }
  }
  std::vector<uint32_t> parent(order.size(), none);
  parent[0] = 0;
  for (bool changed = true; changed;) {
    changed = false;
    for (uint32_t node = 1; node < order.size(); ++node) {
      uint32_t meeting = none;
      for (uint32_t other : predecessors[node]) {
        if (parent[other] == none) continue;
        if (meeting == none) meeting = other;
        while (meeting != other) {
          uint32_t& deeper = meeting > other ? meeting : other;
          deeper = parent[deeper];
        }
      }
      changed = std::exchange(parent[node], meeting) != meeting || changed;
    }
  }
  std::vector<uint32_t> dominators(graph.size(), none);
  for (uint32_t node = 1; node < order.size(); ++node)
    dominators[order[node]] = order[parent[node]];
  return dominators;
}

void analyse_flow(Function& function) {
  sort_blocks(function);
  find_dominators(function);
  find_loops(function);
}

std::vector<std::pair<Value, BlockId>> assignments(const Function& function) {
  std::vector<std::pair<Value, BlockId>> pairs;
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    for (const Value parameter : function.blocks[id].parameters) pairs.emplace_back(parameter, id);
    for (const Op& op : function.blocks[id].ops) {
      for_each_written(op, [&](Value value) {
        if (value == op.result || !function.is_ssa) pairs.emplace_back(value, id);
      });
    }
  }
  std::sort(pairs.begin(), pairs.end());
  return pairs;
}

// Walks back from each read to the assignments, so the time is that of writing the answer.
Liveness analyse_liveness(const Function& function) {
  const size_t blocks = function.blocks.size();
  Liveness live{.in = Graph(blocks), .out = Graph(blocks)};
  const auto assigned = assignments(function);
  auto next_assignment = assigned.begin();
  std::vector<Value> last_assigned(blocks, none);
  std::vector<BlockId> pending;
  size_t entries = 0;
  for (const auto& [value, reader] : exposed_reads(function)) {
    for (; next_assignment != assigned.end() && next_assignment->first <= value;
         ++next_assignment) {
      last_assigned[next_assignment->second] = next_assignment->first;
    }
    for (pending.push_back(reader); !pending.empty();) {
      const BlockId id = pending.back();
      pending.pop_back();
      if (!add_once(live.in[id], value)) continue;
      ++entries;
      for (const BlockId predecessor : function.blocks[id].predecessors) {
        if (add_once(live.out[predecessor], value) && last_assigned[predecessor] != value) {
          pending.push_back(predecessor);
        }
      }
    }
    if (entries > max_live_entries) {
      fail(Status::bad_input, "{} keeps too much alive: values × blocks is past the limit of {}",
           function.description, max_live_entries);
    }
  }
  return live;
}

}  // namespace heddle::finalizer
