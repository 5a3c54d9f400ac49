// The identities by which integer ops and comparisons are simplified.
#pragma once

#include <cstdint>
#include <vector>

#include "compiler/finalizer/ir.h"

namespace heddle::finalizer {

class Algebra {
 public:
  explicit Algebra(uint32_t values) : definitions_(values), possible_ones_(values, ~0U) {}

  // Rewrites a pure op to its simplest form, which is a mov_b32 if it computes nothing.
  void simplify(Op& op) const;
  // Strips tests against zero from a condition. Returns whether its sense is now the opposite.
  bool simplify_condition(Operand& condition) const;

  // Makes an op's or a parameter's value known to later simplifications.
  void record(const Op& op);
  void record_parameter(Value parameter, uint32_t ones) { possible_ones_[parameter] = ones; }
  // The bits that may be 1.
  [[nodiscard]] uint32_t ones(Operand operand) const {
    return operand.is_value() ? possible_ones_[operand.value()] : operand.constant();
  }

 private:
  bool step(Op& op) const;
  bool simplify_sum(Op& op) const;
  bool simplify_product(Op& op) const;
  bool simplify_logic(Op& op) const;
  bool simplify_shift(Op& op) const;
  bool simplify_comparison(Op& op) const;
  bool simplify_select(Op& op) const;
  [[nodiscard]] uint32_t ones_of(const Op& op) const;
  // The op that makes `operand`, if it has this opcode.
  [[nodiscard]] const Op* made_by(Operand operand, Opcode opcode) const;
  [[nodiscard]] bool is_first_item_of_group(Operand operand, Value dimension) const;

  std::vector<Op> definitions_;
  std::vector<uint32_t> possible_ones_;
};

}  // namespace heddle::finalizer
