// Chooses where the lanes of a divergent branch meet again.
//
// With plain post-dominators, one early return would put that off until the kernel's end. But lanes
// that end need not be waited for. So the blocks are divided among the kernel's exits: the main
// exit takes all that can reach it, the next takes what is left, and so on. Post-dominators are
// found within each share, as if the edges that leave it did not exist.
#include <algorithm>
#include <tuple>

#include "compiler/finalizer/flow.h"
#include "compiler/finalizer/passes.h"

namespace heddle::finalizer {
namespace {

constexpr BlockId several = none - 1;

// For each block, the one returning block that it can reach, or `several`, or `none`.
std::vector<BlockId> reachable_exits(const std::vector<Block>& blocks) {
  std::vector<BlockId> exits(blocks.size(), none);
  std::vector<BlockId> pending;
  for (BlockId id = 0; id < blocks.size(); ++id) {
    if (blocks[id].edges.empty()) pending.push_back(exits[id] = id);
  }
  while (!pending.empty()) {
    const BlockId id = pending.back();
    pending.pop_back();
    for (const BlockId predecessor : blocks[id].predecessors) {
      BlockId& exit = exits[predecessor];
      if (exit == exits[id] || exit == several) continue;
      exit = exit == none ? exits[id] : several;
      pending.push_back(predecessor);
    }
  }
  return exits;
}

// Exits, the most important first. A lesser exit's code runs once for each party of lanes that
// enters it, which is wasteful if it has several entrances or one in a loop. After the returns
// come all other blocks, last first, for loops that never end.
std::vector<BlockId> ranked_exits(const std::vector<Block>& blocks) {
  const std::vector<BlockId> exits = reachable_exits(blocks);
  std::vector<size_t> own_ops(blocks.size());
  std::vector<size_t> entrances(blocks.size());
  std::vector<size_t> joins_before(blocks.size());
  for (BlockId id = 1; id < blocks.size(); ++id) {
    const Block& block = blocks[id];
    joins_before[id] = joins_before[block.dominator] + (block.predecessors.size() > 1 ? 1 : 0);
    if (exits[id] >= several) continue;
    own_ops[exits[id]] += block.ops.size();
    for (const BlockId predecessor : block.predecessors) {
      if (exits[predecessor] == several) {
        entrances[exits[id]] += blocks[predecessor].loop_depth > 0 ? 2 : 1;
      }
    }
  }
  std::vector<BlockId> ranked(blocks.size());
  for (BlockId id = 0; id < blocks.size(); ++id) ranked[id] = id;
  std::ranges::sort(ranked, std::greater(), [&](BlockId id) {
    const bool returns = blocks[id].edges.empty();
    return std::tuple(returns, entrances[id] > 1 ? own_ops[id] : 0, returns ? joins_before[id] : 0,
                      own_ops[id], id);
  });
  return ranked;
}

}  // namespace

std::vector<BlockId> reconvergence_points(const Function& function) {
  const std::vector<Block>& blocks = function.blocks;
  // The reversed graph. Its root stands for the end, and block b is node b + 1.
  Graph reversed(blocks.size() + 1);
  std::vector<BlockId> share(blocks.size(), none);
  for (const BlockId exit : ranked_exits(blocks)) {
    if (share[exit] != none) continue;
    reversed[0].push_back(exit + 1);
    share[exit] = exit;
    for (std::vector<BlockId> pending{exit}; !pending.empty();) {
      const BlockId id = pending.back();
      pending.pop_back();
      for (const BlockId predecessor : blocks[id].predecessors) {
        if (share[predecessor] == none) {
          share[predecessor] = exit;
          pending.push_back(predecessor);
        }
        if (share[predecessor] == exit) reversed[id + 1].push_back(predecessor + 1);
      }
    }
  }
  const std::vector<uint32_t> dominators = immediate_dominators(reversed);
  std::vector<BlockId> points(blocks.size());
  for (BlockId id = 0; id < blocks.size(); ++id) {
    points[id] = dominators[id + 1] == 0 ? none : dominators[id + 1] - 1;
  }
  return points;
}

}  // namespace heddle::finalizer
