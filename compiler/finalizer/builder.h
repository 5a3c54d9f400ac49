// Appends ops and blocks to a function.
#pragma once

#include <cstddef>
#include <vector>

#include "compiler/finalizer/ir.h"

namespace heddle::finalizer {

// An HSAIL value, low word first.
using Words = std::vector<Operand>;

class Builder {
 public:
  explicit Builder(Function& function) : function_(function) {}

  // Later ops come from this source line, and those on floats flush subnormals if `ftz`.
  void set_origin(const hsail::Position* position, bool ftz = false) {
    position_ = position;
    ftz_ = ftz;
  }

  [[nodiscard]] const hsail::Position* origin() const { return position_; }

  // Gives the op a new result, if it has one, and returns that.
  Operand emit(Op op) {
    if (op.row().writes_register()) op.result = function_.new_value();
    op.position = position_;
    op.ftz = ftz_ && op.row().feature == Feature::floating;
    append(op);
    return op.result == none ? Operand() : Operand::of(op.result);
  }
  Operand emit(Opcode opcode, Operand a = {}, Operand b = {}, Operand c = {}) {
    return emit({.opcode = opcode, .sources = {a, b, c}});
  }
  void append(const Op& op) {
    function_.blocks[block_].ops.push_back(op);
    ++size_;
  }

  // Before SSA form, a value may be assigned any number of times.
  Operand new_variable() { return Operand::of(function_.new_value()); }
  void assign(Operand variable, Operand source) {
    append(make_copy(variable.value(), source, position_));
  }

  void assign(const Words& variables, const Words& sources) {
    for (size_t word = 0; word < variables.size(); ++word) assign(variables[word], sources[word]);
  }

  // Faults, with an address that says why.
  void trap(uint32_t address) {
    emit({.opcode = Opcode::ld_u32,
          .sources = {0},
          .offset = address,
          .segment = Segment::kernarg,
          .access = Access::ordered});
  }

  BlockId new_block() {
    function_.blocks.emplace_back().position = position_;
    ++size_;
    return static_cast<BlockId>(function_.blocks.size() - 1);
  }
  void enter(BlockId block) { block_ = block; }
  void jump(BlockId target) { end_block({{target}}, {}); }
  void branch(Operand condition, BlockId taken, BlockId otherwise) {
    end_block({{taken}, {otherwise}}, condition);
  }
  void end_work_item() { end_block({}, {}); }

  // Branches to code from `if_true` or `if_false`, and merges the words that they return.
  template <typename IfTrue, typename IfFalse>
  Words choose(Operand condition, IfTrue if_true, IfFalse if_false) {
    const std::array<BlockId, 2> arms{new_block(), new_block()};
    const BlockId join = new_block();
    branch(condition, arms[0], arms[1]);
    Words merged;
    for (const BlockId arm : arms) {
      enter(arm);
      const Words words = arm == arms[0] ? if_true() : if_false();
      while (merged.size() < words.size()) merged.push_back(new_variable());
      assign(merged, words);
      jump(join);
    }
    enter(join);
    return merged;
  }

  // The ops and blocks made so far.
  [[nodiscard]] size_t size() const { return size_; }

 private:
  void end_block(std::vector<Edge> edges, Operand condition) {
    Block& block = function_.blocks[block_];
    block.edges = std::move(edges);
    block.condition = condition;
    block.position = position_;
  }

  Function& function_;
  BlockId block_ = 0;
  const hsail::Position* position_ = nullptr;
  bool ftz_ = false;
  size_t size_ = 0;
};

}  // namespace heddle::finalizer
