// Analyses of control flow.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "compiler/finalizer/ir.h"

namespace heddle::finalizer {

inline constexpr uint32_t max_loop_depth = 200;
// Of the values that are live into each block, summed over the blocks.
inline constexpr size_t max_live_entries = 30'000'000;

// Each node's successors. Node 0 is the root.
using Graph = std::vector<std::vector<uint32_t>>;

// `none` for the root and for nodes that it does not reach.
std::vector<uint32_t> immediate_dominators(const Graph& graph);

// Drops unreachable blocks, puts the rest in reverse postorder with loops kept together, and fills
// in their predecessors, dominators and loop depths.
void analyse_flow(Function& function);

// For each block, in ascending order, the values that may be read later.
struct Liveness {
  std::vector<std::vector<Value>> in;   // Before the block's parameters.
  std::vector<std::vector<Value>> out;  // After its branch.
};
Liveness analyse_liveness(const Function& function);

// Each value with each block that assigns it, sorted.
std::vector<std::pair<Value, BlockId>> assignments(const Function& function);

}  // namespace heddle::finalizer
