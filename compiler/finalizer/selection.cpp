// Fits ops to what the core's instructions offer: offsets, multiply-add and one immediate.
#include <algorithm>
#include <unordered_map>
#include <utility>

#include "compiler/finalizer/builder.h"
#include "compiler/finalizer/passes.h"

namespace heddle::finalizer {
namespace {

using enum Opcode;

// The op that made each value, and its block. Parameters and preloads have neither.
struct Definition {
  Op op;
  BlockId block = none;
};

std::vector<Definition> definitions_in(const Function& function) {
  std::vector<Definition> definitions(function.values);
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    for (const Op& op : function.blocks[id].ops) {
      if (op.result != none) definitions[op.result] = {op, id};
    }
  }
  return definitions;
}

class AddressFolder {
 public:
  explicit AddressFolder(Function& function)
      : function_(function),
        b_(function),
        definitions_(definitions_in(function)),
        fed_(parameters_fed(function)) {}

  void run() {
    for (block_ = 0; block_ < function_.blocks.size(); ++block_) {
      b_.enter(block_);
      std::unordered_map<Value, Op> steps;
      for (Op op : std::exchange(function_.blocks[block_].ops, {})) {
        if (is_step(op)) steps[op.sources[0].value()] = op;
        if (op.row().accesses_memory() && op.opcode != atomic_cas_b32) fold(op, steps);
        b_.append(op);
      }
    }
  }

 private:
  static constexpr int max_depth = 4;

  struct Sum {
    Operand base;
    uint32_t constant = 0;
  };

  // Whether the op advances a loop's pointer or counter by a constant.
  [[nodiscard]] bool is_step(const Op& op) const {
    return op.opcode == add_u32 && op.sources[1].is_constant() &&
           op.sources[0] == Operand::of(fed_[op.result]);
  }

  void fold(Op& op, const std::unordered_map<Value, Op>& steps) {
    b_.set_origin(op.position);
    const Sum sum = split(op.sources[0], max_depth);
    op.sources[0] = sum.base;
    op.offset += sum.constant;
    // After its step, using a pointer's old value would cost a register and a copy.
    if (const auto step = steps.find(sum.base.value());
        sum.base.is_value() && step != steps.end()) {
      op.sources[0] = Operand::of(step->second.result);
      op.offset -= step->second.sources[1].constant();
    }
  }

  // Takes the constant term out of an address, so that a[i] and a[i + 1] share one register.
  Sum split(Operand address, int depth) {
    if (address.is_constant()) return {0, address.constant()};
    const auto& [op, home] = definitions_[address.value()];
    const auto& [a, b, c] = op.sources;
    const bool is_local = home == block_;
    if (depth == 0) return {address};
    if (op.opcode == add_u32 && b.is_constant()) {
      // Deeper down, fold() could not make up for looking through a step.
      if (is_step(op) && !(is_local && depth == max_depth)) return {address};
      const Sum inner = is_step(op) ? Sum{a} : split(a, depth - 1);
      return {inner.base, inner.constant + b.constant()};
    }
    // Rebuilding an op of another block here could move it into a loop.
    const bool scales = (op.opcode == shl_u32 || op.opcode == mul_u32) && b.is_constant();
    if (!is_local || (!scales && op.opcode != add_u32)) return {address};
    const Sum left = split(a, depth - 1);
    const Sum right = scales ? Sum{b} : split(b, depth - 1);
    if (left.constant == 0 && right.constant == 0) return {address};
    uint32_t constant = left.constant + right.constant;
    if (scales) constant *= op.opcode == shl_u32 ? 1U << b.constant() % 32 : b.constant();
    return {b_.emit(op.opcode, left.base, right.base), constant};
  }

  Function& function_;
  Builder b_;
  std::vector<Definition> definitions_;
  std::vector<Value> fed_;
  BlockId block_ = 0;
};

class ConstantPlacer {
 public:
  explicit ConstantPlacer(Function& function)
      : function_(function), outside_(function.blocks.size(), none), hoisted_(outside_.size()) {}

  void run() {
    for (BlockId id = 0; id < function_.blocks.size(); ++id) {
      Block& block = function_.blocks[id];
      find_outside(id);
      recent_ = {};
      for (Op op : std::exchange(block.ops, {})) {
        // The last constant can be an arithmetic op's immediate; an address can be absolute.
        bool has_room = op.row().unit != Unit::lsu && op.step != Step::pack;
        const size_t first = op.row().accesses_memory() && op.opcode != atomic_cas_b32 ? 1 : 0;
        for (size_t index = op.sources.size(); index-- > first;) {
          if (op.sources[index].is_constant() && !std::exchange(has_room, false)) {
            op.sources[index] = value_of(op.sources[index].constant(), id, op.position);
          }
        }
        block.ops.push_back(op);
      }
      if (block.edges.size() == 2 && block.condition.is_constant()) {
        block.condition = value_of(block.condition.constant(), id, block.position);
      }
    }
  }

 private:
  // Each constant in a register costs occupancy, so only so many are kept, and for so long.
  static constexpr size_t max_hoisted = 8;
  static constexpr size_t max_reuse_distance = 32;

  // The nearest dominator outside the block's innermost loop.
  void find_outside(BlockId id) {
    const Block& block = function_.blocks[id];
    if (block.loop_depth == 0) return;
    BlockId& outside = outside_[id] = block.dominator;
    while (function_.blocks[outside].loop_depth >= block.loop_depth) outside = outside_[outside];
  }

  Operand load_at_end(BlockId id, uint32_t constant, const hsail::Position* position) {
    function_.blocks[id].ops.push_back(make_copy(function_.new_value(), constant, position));
    return Operand::of(function_.blocks[id].ops.back().result);
  }

  Operand value_of(uint32_t constant, BlockId id, const hsail::Position* position) {
    if (const BlockId outside = outside_[id]; outside != none) {
      auto& hoisted = hoisted_[outside];
      if (!hoisted.contains(constant) && hoisted.size() < max_hoisted) {
        hoisted[constant] = load_at_end(outside, constant, position);
      }
      if (hoisted.contains(constant)) return hoisted[constant];
    }
    const size_t now = function_.blocks[id].ops.size();
    auto& [value, last_use] = recent_[constant];
    if (!value.exists() || now - last_use > max_reuse_distance) {
      value = load_at_end(id, constant, position);
    }
    last_use = now;
    return value;
  }

  Function& function_;
  std::vector<BlockId> outside_;
  std::vector<std::unordered_map<uint32_t, Operand>> hoisted_;
  std::unordered_map<uint32_t, std::pair<Operand, size_t>> recent_;
};

}  // namespace

void fold_addresses(Function& function) { AddressFolder(function).run(); }

void fuse_multiply_add(Function& function) {
  const std::vector<Definition> definitions = definitions_in(function);
  std::vector<uint32_t> uses(function.values);
  for_each_operand(function, [&](Operand operand) {
    if (operand.is_value()) ++uses[operand.value()];
  });
  const auto fuse = [&](Op& sum, BlockId id, Operand product, Operand addend) {
    if (!product.is_value() || definitions[product.value()].block != id) return false;
    const Op& op = definitions[product.value()].op;
    const auto& [a, b, c] = op.sources;
    if (op.opcode != mul_u32 && (op.opcode != shl_u32 || !b.is_constant())) return false;
    // A shared product is worth repeating only if that keeps no further register alive.
    if (b.is_constant() ? addend.is_constant() : uses[product.value()] > 1) return false;
    sum.opcode = mad_u32;
    sum.sources = {a, op.opcode == shl_u32 ? 1U << b.constant() % 32 : b, addend};
    return true;
  };
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    for (Op& op : function.blocks[id].ops) {
      const auto [a, b, c] = op.sources;
      if (op.opcode == add_u32 && !fuse(op, id, b, a)) fuse(op, id, a, b);
    }
  }
}

void place_constants(Function& function) { ConstantPlacer(function).run(); }

}  // namespace heddle::finalizer
