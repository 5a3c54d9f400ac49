// Leaves SSA form by Sreedhar's first method. Each parameter gets a carrier, which predecessors
// assign before they branch and the block reads first. Then the
// two ends of each copy merge unless they must hold different things at once.
#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include "compiler/finalizer/flow.h"
#include "compiler/finalizer/live_ranges.h"
#include "compiler/finalizer/passes.h"
#include "compiler/finalizer/tuples.h"

namespace heddle::finalizer {
namespace {

// A preload arrives in a fixed register. Its copy is free to move or spill.
void copy_preloads(Function& function) {
  std::array<Operand, preload_count> copies;
  for_each_operand(function, [&](Operand& operand) {
    if (!operand.is_value() || operand.value() >= preload_count) return;
    Operand& copy = copies[operand.value()];
    if (!copy.exists()) copy = Operand::of(function.new_value());
    operand = copy;
  });
  Block& entry = function.blocks[0];
  const hsail::Position* position = entry.ops.empty() ? entry.position : entry.ops[0].position;
  for (Value preload = 0; preload < preload_count; ++preload) {
    if (!copies[preload].exists()) continue;
    entry.ops.insert(entry.ops.begin(),
                     make_copy(copies[preload].value(), Operand::of(preload), position));
  }
}

// Copies that serve only a loop's exit get a block outside it. Most such blocks end up empty.
void split_loop_exits(Function& function) {
  std::vector<Block> landings;
  for (Block& block : function.blocks) {
    for (Edge& edge : block.edges) {
      if (edge.arguments.empty() || function.blocks[edge.target].loop_depth >= block.loop_depth) {
        continue;
      }
      const auto id = static_cast<BlockId>(function.blocks.size() + landings.size());
      Block& landing = landings.emplace_back();
      landing.position = block.position;
      landing.loop_depth = function.blocks[edge.target].loop_depth;
      landing.edges.push_back(std::exchange(edge, {id}));
    }
  }
  std::ranges::move(landings, back_inserter(function.blocks));
  analyse_flow(function);
}

void insert_carriers(Function& function) {
  std::vector<Value> first_carrier;
  for (Block& block : function.blocks) {
    first_carrier.push_back(function.values);
    const hsail::Position* position = block.ops.empty() ? block.position : block.ops[0].position;
    std::vector<Op> copies;
    for (const Value parameter : std::exchange(block.parameters, {})) {
      copies.push_back(make_copy(parameter, Operand::of(function.new_value()), position));
    }
    block.ops.insert(block.ops.begin(), copies.begin(), copies.end());
  }
  for (Block& block : function.blocks) {
    for (Edge& edge : block.edges) {
      Value carrier = first_carrier[edge.target];
      for (const Operand argument : std::exchange(edge.arguments, {})) {
        block.ops.push_back(make_copy(carrier++, argument, block.position));
      }
    }
  }
}

// Sets of values that will share a register.
class Webs {
 public:
  Webs(std::vector<LiveRange> ranges, std::vector<uint8_t> lengths)
      : ranges_(std::move(ranges)),
        lengths_(std::move(lengths)),
        parents_(ranges_.size()),
        occupancies_(ranges_.size()) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  Value root(Value value) {
    while (parents_[value] != value) value = parents_[value] = parents_[parents_[value]];
    return value;
  }

  // A tuple merges as a whole, into an aligned part of one that is at least as long.
  void try_to_merge(Value first, Value second) {
    Value small = root(first);
    Value large = root(second);
    if (small == large || rivals_.contains(std::minmax(small, large))) return;
    const auto size = [&](Value web) {
      return std::pair(lengths_[web], occupancy(web).spans().size());
    };
    if (size(small) > size(large)) std::swap(small, large);
    const uint32_t words = lengths_[small];
    const uint32_t within = small % words;
    const bool of_one_tuple = (small ^ large) < lengths_[large];
    if (large % words != within || of_one_tuple) return;
    for (uint32_t word = 0; word < words; ++word) {
      if (!clash(small - within + word, large - within + word)) continue;
      rivals_.insert(std::minmax(small, large));
      return;
    }
    for (uint32_t word = 0; word < words; ++word) {
      const Value from = small - within + word;
      const Value to = large - within + word;
      for (const auto& entry : occupancies_[from].spans()) occupancies_[to].add(entry.second);
      occupancies_[from] = {};
      parents_[from] = to;
    }
  }

 private:
  bool clash(Value small, Value large) {
    const Occupancy& others = occupancy(large);
    return std::ranges::any_of(occupancy(small).spans(), [&](const auto& entry) {
      const Span& span = entry.second;
      return others.any_overlap(span,
                                [&](const Span& other) { return other.content != span.content; });
    });
  }

  // Built on first use, since most values are in no copy.
  const Occupancy& occupancy(Value value) {
    for (const Span& span : std::exchange(ranges_[value], {})) occupancies_[value].add(span);
    return occupancies_[value];
  }

  std::vector<LiveRange> ranges_;
  std::vector<uint8_t> lengths_;  // Of the tuple that a root is a word of.
  std::vector<Value> parents_;
  std::vector<Occupancy> occupancies_;
  // Pairs found to overlap. Many copies may join the same two webs, and each search is long.
  std::set<std::pair<Value, Value>> rivals_;
};

}  // namespace

void leave_ssa(Function& function) {
  split_loop_exits(function);
  copy_preloads(function);
  const Value first_carrier = function.values;
  insert_carriers(function);
  split_tuples(function);

  // The copies that run most often get the first chance.
  std::multimap<uint32_t, const Op*, std::greater<>> copies;
  for (const Block& block : function.blocks) {
    for (const Op& op : block.ops) {
      if (op.is_copy() && op.sources[0].value() >= preload_count) {
        copies.emplace(block.loop_depth, &op);
      }
    }
  }
  const std::vector<uint8_t> lengths = tuple_lengths(function);
  Webs webs(live_ranges(function, first_carrier), lengths);
  for (const auto& [depth, op] : copies) webs.try_to_merge(op->result, op->sources[0].value());

  // Tuples leave few registers for a loop's sums to wander through, so each stays where it is.
  const bool has_tuples = std::ranges::max(lengths) > 1;
  for (const Block& block : function.blocks) {
    if (!has_tuples || block.loop_depth == 0) continue;
    for (const Op& op : block.ops) {
      if (op.opcode != Opcode::fma_f32 || !op.sources[2].is_value()) continue;
      const Value addend = op.sources[2].value();
      if (lengths[webs.root(addend)] == 1) webs.try_to_merge(op.result, addend);
    }
  }

  std::vector<Value> roots(function.values);
  for (Value value = 0; value < function.values; ++value) roots[value] = webs.root(value);
  rename_values(function, roots);
}

}  // namespace heddle::finalizer
