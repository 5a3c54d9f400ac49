// Lets a lane that waits in a loop give way to the rest of its warp.
//
// Lanes that leave a loop wait at its end for those that stay, so a lane that has taken a lock
// would never get to release it. Here a waiting loop's way back leads through a meeting place far
// ahead instead. Every other path of the warp runs until it gets there too; then the lanes that
// yielded go round again. The SIMT stack does all this by its usual rules.
#include <algorithm>
#include <map>
#include <set>

#include "compiler/finalizer/flow.h"
#include "compiler/finalizer/passes.h"
#include "compiler/finalizer/waiting_loops.h"

namespace heddle::finalizer {
namespace {

bool needs_whole_warp(const Op& op) {
  return op.opcode == Opcode::barrier || op.row().crosses_lanes || op.step == Step::gather;
}

bool has_gathering(const Block& block) { return std::ranges::any_of(block.ops, needs_whole_warp); }

// Then no lane that waits is on a path that the others think has ended.
void merge_returns(Function& function) {
  const auto exit = static_cast<BlockId>(function.blocks.size());
  const hsail::Position* position = function.blocks.back().position;
  for (Block& block : function.blocks) {
    if (block.edges.empty()) block.edges.push_back({exit});
  }
  function.blocks.emplace_back().position = position;
  analyse_flow(function);
}

// The last block that all paths from the loop pass before lanes must be together again.
BlockId meeting_place(const std::vector<Block>& blocks, const Loop& loop,
                      const std::vector<BlockId>& joins) {
  const auto gathers_before_join = [&](BlockId start) {
    std::set<BlockId> seen{start, joins[start]};
    for (std::vector pending{start}; !pending.empty();) {
      const Block& block = blocks[pending.back()];
      pending.pop_back();
      if (has_gathering(block)) return true;
      for (const Edge& edge : block.edges) {
        if (seen.insert(edge.target).second) pending.push_back(edge.target);
      }
    }
    return false;
  };
  BlockId place = loop.header;
  while (joins[place] != none && !gathers_before_join(place)) place = joins[place];
  return std::ranges::binary_search(loop.blocks, place) ? none : place;
}

// Moves what follows an op to a new block, and drops the op.
BlockId split_at(std::vector<Block>& blocks, BlockId id, size_t op) {
  Block rest = blocks[id];
  rest.ops.erase(rest.ops.begin(), rest.ops.begin() + static_cast<ptrdiff_t>(op) + 1);
  blocks[id].position = blocks[id].ops[op].position;
  blocks[id].ops.resize(op);
  blocks.push_back(std::move(rest));
  return static_cast<BlockId>(blocks.size() - 1);
}

// Register 0 says where a lane came from: 0 if it is done, or else the number of its yield.
struct Meeting {
  BlockId done = none;                              // Ends where the mark stood.
  BlockId onward = none;                            // Starts there.
  std::vector<std::pair<BlockId, BlockId>> yields;  // The same two for each yield.
};

void connect(std::vector<Block>& blocks, const Meeting& meeting) {
  const Operand ticket = Operand::of(0);
  const auto hub = static_cast<BlockId>(blocks.size());
  const auto arrive = [&](BlockId from, size_t number) {
    blocks[from].ops.push_back(make_copy(0, static_cast<uint32_t>(number), blocks[from].position));
    blocks[from].edges = {{hub}};
  };
  arrive(meeting.done, 0);
  for (size_t i = 0; i < meeting.yields.size(); ++i) {
    const auto& [from, back] = meeting.yields[i];
    arrive(from, i + 1);
    // Each test sends on the lanes whose ticket it has counted down to 0.
    Block test;
    test.position = blocks[from].position;
    if (i > 0) {
      test.ops.push_back({.opcode = Opcode::sub_u32,
                          .result = 0,
                          .sources = {ticket, 1},
                          .position = test.position});
    }
    const auto next = static_cast<BlockId>(blocks.size() + 1);
    test.condition = ticket;
    test.edges = {{i + 1 == meeting.yields.size() ? back : next},
                  {i == 0 ? meeting.onward : meeting.yields[i - 1].second}};
    blocks.push_back(std::move(test));
  }
}

}  // namespace

void mark_yields(Function& function) {
  const auto is_alone = [&](const Loop& loop) {
    return std::ranges::none_of(loop.blocks,
                                [&](BlockId id) { return has_gathering(function.blocks[id]); });
  };
  if (std::ranges::none_of(waiting_loops(function), is_alone)) return;
  merge_returns(function);
  std::vector<Block>& blocks = function.blocks;
  const std::vector<BlockId> joins = reconvergence_points(function);
  std::set<BlockId> places;
  std::vector<std::pair<Edge*, Op>> ways_back;
  for (const Loop& loop : waiting_loops(function)) {
    const BlockId place = meeting_place(blocks, loop, joins);
    if (place == none) continue;
    places.insert(place);
    for (const BlockId id : loop.blocks) {
      const Op mark{.offset = place, .step = Step::yield, .position = blocks[id].position};
      for (Edge& edge : blocks[id].edges) {
        if (edge.target == loop.header) ways_back.emplace_back(&edge, mark);
      }
    }
  }
  std::vector<Block> yields;
  for (const auto& [edge, mark] : ways_back) {
    const auto id = static_cast<BlockId>(blocks.size() + yields.size());
    Block& yield = yields.emplace_back();
    yield.position = mark.position;
    yield.ops = {mark};
    yield.edges = {std::exchange(*edge, {id})};
  }
  for (const BlockId place : places) {
    std::vector<Op>& ops = blocks[place].ops;
    ops.insert(std::ranges::find_if(ops, needs_whole_warp),
               {.offset = place, .step = Step::meet, .position = blocks[place].position});
  }
  std::ranges::move(yields, back_inserter(blocks));
  analyse_flow(function);
}

void connect_yields(Function& function) {
  std::vector<Block>& blocks = function.blocks;
  std::map<uint32_t, Meeting> meetings;
  for (BlockId id = 0; id < blocks.size(); ++id) {
    const auto mark = std::ranges::find_if(blocks[id].ops, [](const Op& op) {
      return op.step == Step::yield || op.step == Step::meet;
    });
    if (mark == blocks[id].ops.end()) continue;
    Meeting& meeting = meetings[mark->offset];
    const bool yields = mark->step == Step::yield;
    const BlockId rest = split_at(blocks, id, static_cast<size_t>(mark - blocks[id].ops.begin()));
    if (yields) {
      meeting.yields.emplace_back(id, rest);
    } else {
      meeting.done = id;
      meeting.onward = rest;
    }
  }
  if (meetings.empty()) return;
  for (const auto& [place, meeting] : meetings) connect(blocks, meeting);
  analyse_flow(function);
}

}  // namespace heddle::finalizer
