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

  void rewrite(Block& block) {
    for (Op op : std::exchange(block.ops, {})) {
      const bool spills_result = op.result != none && is_victim(op.result);
      Op store = spills_result ? reloads_[op.result] : Op{};
      if (spills_result && store.segment != Segment::private_) continue;  // It has a recipe.
      for (const Operand source : std::array(op.sources)) {
        if (std::ranges::find(op.sources, source) == op.sources.end()) continue;
        std::ranges::replace(op.sources, source, reload(block, source, op.position));
      }
      if (spills_result) op.result = function_.new_value();
      block.ops.push_back(op);
      if (!spills_result) continue;
      store.opcode = Opcode::st_u32;
      store.sources[1] = Operand::of(op.result);
      store.position = op.position;
      block.ops.push_back(store);
    }
    if (block.edges.size() == 2) block.condition = reload(block, block.condition, block.position);
  }

 private:
  [[nodiscard]] bool is_victim(Value value) const {
    return reloads_[value].opcode != Opcode::illegal;
  }

  Operand reload(Block& block, Operand operand, const hsail::Position* position) {
    if (!operand.is_value() || !is_victim(operand.value())) return operand;
    Op& load = block.ops.emplace_back(reloads_[operand.value()]);
    load.result = function_.new_value();
    load.position = position;
    return Operand::of(load.result);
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
      found[op.result] = repeatable && !assigned[op.result] ? op : Op{};
      assigned[op.result] = true;
    }
  }
  return found;
}

void spill(Function& function, std::vector<Value> victims, const std::vector<LiveRange>& ranges) {
  Rewriter rewriter(function, plan_reloads(function, victims, ranges));
  for (Block& block : function.blocks) rewriter.rewrite(block);
}

}  // namespace heddle::finalizer
