#include "compiler/finalizer/spill.h"

#include <algorithm>
#include <map>
#include <utility>

#include "support/error.h"

namespace heddle::finalizer {
namespace {

// For each victim, the op that brings it back. Victims whose lives do not overlap share a word.
std::vector<Op> plan_reloads(Function& function, std::vector<Value>& victims,
                             const std::vector<LiveRange>& ranges) {
  const std::vector<Op> known = recipes(function);
  std::vector<Op> reloads(function.values);
  std::multimap<uint32_t, uint32_t> offset_free_from;
  std::ranges::sort(victims, {}, [&](Value value) { return ranges[value].front().start; });
  for (const Value victim : victims) {
    reloads[victim] = known[victim];
    if (known[victim].opcode != Opcode::illegal) continue;
    const auto first = offset_free_from.begin();
    uint32_t offset = function.private_bytes;
    if (first != offset_free_from.end() && first->first <= ranges[victim].front().start) {
      offset = offset_free_from.extract(first).mapped();
    } else {
      function.private_bytes += 4;
    }
    offset_free_from.emplace(ranges[victim].back().end, offset);
    reloads[victim] = {
        .opcode = Opcode::ld_u32, .sources = {0}, .offset = offset, .segment = Segment::private_};
  }
  if (function.private_bytes > max_private_bytes) {
    fail(Status::bad_input, "{} needs, with its spills, more than {} bytes of private memory",
         function.description, max_private_bytes);
  }
  return reloads;
}

class Rewriter {
 public:
  Rewriter(Function& function, std::vector<Op> reloads)
      : function_(function), reloads_(std::move(reloads)) {}

  // The words of a tuple are all victims, or none is.
  void rewrite(Block& block) {
    for (const Op& original : std::exchange(block.ops, {})) {
      const InstructionRow& row = original.row();
      const bool spills_result = original.result != none && is_victim(original.result);
      if (spills_result && reloads_[original.result].segment != Segment::private_)
        continue;  // It has a recipe.
      Op op = original;
      for (size_t index = 0; index < op.sources.size(); ++index) {
        const Operand source = original.sources[index];
        const auto first = static_cast<size_t>(std::ranges::find(original.sources, source) -
                                               original.sources.begin());
        const bool is_loaded = first < index && row.words_of(first) == row.words_of(index);
        op.sources[index] =
            is_loaded ? op.sources[first] : reload(block, source, row.words_of(index), op.position);
      }
      if (spills_result) op.result = function_.new_value(row.words);
      block.ops.push_back(op);
      for (uint32_t word = 0; spills_result && word < row.words; ++word) {
        Op& store = block.ops.emplace_back(reloads_[original.result + word]);
        store.opcode = Opcode::st_u32;
        store.sources[1] = Operand::of(op.result + word);
        store.position = op.position;
      }
    }
    if (block.edges.size() == 2)
      block.condition = reload(block, block.condition, 1, block.position);
  }

 private:
  [[nodiscard]] bool is_victim(Value value) const {
    return reloads_[value].opcode != Opcode::illegal;
  }

  Operand reload(Block& block, Operand operand, uint32_t words, const hsail::Position* position) {
    if (!operand.is_value() || !is_victim(operand.value())) return operand;
    const Value first = function_.new_value(words);
    for (uint32_t word = 0; word < words; ++word) {
      Op& load = block.ops.emplace_back(reloads_[operand.value() + word]);
      load.result = first + word;
      load.position = position;
    }
    return Operand::of(first);
  }

  Function& function_;
  std::vector<Op> reloads_;
};

}  // namespace

std::vector<Op> recipes(const Function& function) {
  std::vector<Op> found(function.values);
  std::vector<bool> assigned(function.values);
  for (const Block& block : function.blocks) {
    for (const Op& op : block.ops) {
      if (op.result == none) continue;
      const bool repeatable = op.sources[0].is_constant() &&
                              (op.opcode == Opcode::mov_b32 || op.segment == Segment::kernarg);
      for_each_written(op, [&](Value value) {
        found[value] = repeatable && !assigned[value] ? op : Op{};
        assigned[value] = true;
      });
    }
  }
  return found;
}

void spill(Function& function, std::vector<Value> victims, const std::vector<LiveRange>& ranges) {
  Rewriter rewriter(function, plan_reloads(function, victims, ranges));
  for (Block& block : function.blocks) rewriter.rewrite(block);
}

}  // namespace heddle::finalizer
