#include "compiler/finalizer/algebra.h"

#include <algorithm>
#include <bit>
#include <optional>
#include <utility>

namespace heddle::finalizer {
namespace {

using enum Opcode;

// Floats, and the rarer integer ops, are left for the core to compute.
std::optional<uint32_t> evaluate(Opcode opcode, uint32_t a, uint32_t b) {
  const auto signed_a = static_cast<int32_t>(a);
  const auto signed_b = static_cast<int32_t>(b);
  // clang-format off
  switch (opcode) {
    case add_u32: return a + b;
    case sub_u32: return a - b;
    case mul_u32: return a * b;
    case mulhi_u32: return static_cast<uint32_t>(uint64_t{a} * b >> 32);
    case mulhi_s32: return static_cast<uint32_t>(int64_t{signed_a} * signed_b >> 32);
    case min_u32: return std::min(a, b);
    case max_u32: return std::max(a, b);
    case min_s32: return std::min(signed_a, signed_b);
    case max_s32: return std::max(signed_a, signed_b);
    case and_b32: return a & b;
    case or_b32: return a | b;
    case xor_b32: return a ^ b;
    case shl_u32: return a << b % 32;
    case shr_u32: return a >> b % 32;
    case shr_s32: return signed_a >> b % 32;
    case cmp_eq_b32: return a == b;
    case cmp_ne_b32: return a != b;
    case cmp_lt_u32: return a < b;
    case cmp_le_u32: return a <= b;
    case cmp_lt_s32: return signed_a < signed_b;
    case cmp_le_s32: return signed_a <= signed_b;
    case popcount_b32: return std::popcount(a);
    case firstbit_u32: return a == 0 ? -1 : std::countl_zero(a);
    default: return std::nullopt;
  }
  // clang-format on
}

bool commutes(Opcode opcode) {
  static constexpr std::array opcodes{
      add_u32, mul_u32, mad_u32, mulhi_u32,  mulhi_s32,  min_u32, min_s32, max_u32, max_s32,
      and_b32, or_b32,  xor_b32, cmp_eq_b32, cmp_ne_b32, add_f32, mul_f32, fma_f32};
  return std::ranges::find(opcodes, opcode) != opcodes.end();
}

// The comparison that is false when `opcode` is true, once its sources are exchanged.
std::optional<Opcode> opposite(Opcode opcode) {
  static constexpr auto pairs = std::to_array<std::pair<Opcode, Opcode>>({
      {cmp_eq_b32, cmp_ne_b32},
      {cmp_lt_u32, cmp_le_u32},
      {cmp_lt_s32, cmp_le_s32},
      {cmp_eq_f32, cmp_neu_f32},
      {cmp_ne_f32, cmp_equ_f32},
      {cmp_lt_f32, cmp_leu_f32},
      {cmp_le_f32, cmp_ltu_f32},
      {cmp_num_f32, cmp_nan_f32},
  });
  for (const auto& [first, second] : pairs) {
    if (opcode == first) return second;
    if (opcode == second) return first;
  }
  return std::nullopt;
}

// Returns true, so that a rule can end with it.
bool become(Op& op, Opcode opcode, Operand a, Operand b = {}, Operand c = {}) {
  op.opcode = opcode;
  op.sources = {a, b, c};
  return true;
}

}  // namespace

void Algebra::simplify(Op& op) const {
  while (op.opcode != mov_b32 && step(op)) {
  }
}

void Algebra::record(const Op& op) {
  definitions_[op.result] = op;
  possible_ones_[op.result] = ones_of(op);
}

const Op* Algebra::made_by(Operand operand, Opcode opcode) const {
  if (!operand.is_value() || definitions_[operand.value()].opcode != opcode) return nullptr;
  return &definitions_[operand.value()];
}

uint32_t Algebra::ones_of(const Op& op) const {
  const auto& [a, b, c] = op.sources;
  switch (op.opcode) {
    case ld_u8:
      return 0xFF;
    case ld_u16:
      return 0xFFFF;
    case and_b32:
      return ones(a) & ones(b);
    case or_b32:
    case xor_b32:
      return ones(a) | ones(b);
    case cmov_b32:
      return ones(b) | ones(c);
    case shl_u32:
    case shr_u32:
      return b.is_constant() ? *evaluate(op.opcode, ones(a), b.constant()) : ~0U;
    default:
      return opposite(op.opcode) ? 1 : ~0U;
  }
}

bool Algebra::step(Op& op) const {
  auto& [a, b, c] = op.sources;
  if (!a.is_value() && !b.is_value()) {
    if (const auto value = evaluate(op.opcode, a.constant(), b.constant())) {
      return become(op, mov_b32, *value);
    }
  }
  // One order of the sources, with any constant second, lets equal ops look alike.
  if (b.is_value() && (a.is_constant() || a.value() > b.value()) && commutes(op.opcode)) {
    std::swap(a, b);
  }
  if (ones_of(op) == 0) return become(op, mov_b32, 0);
  switch (op.opcode) {
    case add_u32:
    case sub_u32:
      return simplify_sum(op);
    case mul_u32:
    case mad_u32:
    case mulhi_u32:
      return simplify_product(op);
    case and_b32:
    case or_b32:
    case xor_b32:
      return simplify_logic(op);
    case shl_u32:
    case shr_u32:
    case shr_s32:
      return simplify_shift(op);
    case cmov_b32:
      return simplify_select(op);
    default:
      return op.opcode >= cmp_eq_b32 && op.opcode <= cmp_le_s32 && simplify_comparison(op);
  }
}

bool Algebra::is_first_item_of_group(Operand operand, Value dimension) const {
  const Op* product = made_by(operand, mul_u32);
  return product != nullptr &&
         product->sources[0] == preloaded(Preload::workgroupid_x, dimension) &&
         product->sources[1] == preloaded(Preload::workgroupsize_x, dimension);
}

bool Algebra::simplify_sum(Op& op) const {
  const auto [a, b, c] = op.sources;
  if (b == 0) return become(op, mov_b32, a);
  if (op.opcode == sub_u32) {
    if (a == b) return become(op, mov_b32, 0);
    return b.is_constant() && become(op, add_u32, a, -b.constant());
  }
  for (uint32_t dimension = 0; dimension < 3; ++dimension) {
    if (a == preloaded(Preload::workitemid_x, dimension) && is_first_item_of_group(b, dimension)) {
      return become(op, mov_b32, preloaded(Preload::workitemabsid_x, dimension));
    }
  }
  const Op* inner = made_by(a, add_u32);
  return inner != nullptr && b.is_constant() && inner->sources[1].is_constant() &&
         become(op, add_u32, inner->sources[0], inner->sources[1].constant() + b.constant());
}

bool Algebra::simplify_product(Op& op) const {
  const auto [a, b, c] = op.sources;
  if (op.opcode == mad_u32) {
    if (c == 0) return become(op, mul_u32, a, b);
    if (b == 0) return become(op, mov_b32, c);
    if (b == 1) return become(op, add_u32, a, c);
    return a.is_constant() && become(op, add_u32, c, a.constant() * b.constant());
  }
  if (b == 0 || (b == 1 && op.opcode == mulhi_u32)) return become(op, mov_b32, 0);
  if (!b.is_constant() || !std::has_single_bit(b.constant())) return false;
  const auto shift = static_cast<uint32_t>(std::countr_zero(b.constant()));
  return op.opcode == mul_u32 ? become(op, shl_u32, a, shift) : become(op, shr_u32, a, 32 - shift);
}

bool Algebra::simplify_logic(Op& op) const {
  const auto [a, b, c] = op.sources;
  if (a == b) return become(op, mov_b32, op.opcode == xor_b32 ? 0 : a);
  if (!b.is_constant()) return false;
  const bool covers = (ones(a) & ~b.constant()) == 0;
  if (op.opcode == and_b32 ? covers : b == 0) return become(op, mov_b32, a);
  if (op.opcode == or_b32 && covers) return become(op, mov_b32, b);
  if (op.opcode == xor_b32 && b == 1 && covers) return become(op, cmp_eq_b32, a, 0);
  const Op* inner = made_by(a, op.opcode);
  return inner != nullptr && inner->sources[1].is_constant() &&
         become(op, op.opcode, inner->sources[0],
                *evaluate(op.opcode, inner->sources[1].constant(), b.constant()));
}

bool Algebra::simplify_shift(Op& op) const {
  const auto [a, b, c] = op.sources;
  if (a == 0) return become(op, mov_b32, 0);
  if (op.opcode == shr_s32 && ones(a) >> 31 == 0) return become(op, shr_u32, a, b);
  if (!b.is_constant()) return false;
  const uint32_t distance = b.constant() % 32;
  if (distance == 0) return become(op, mov_b32, a);
  const Op* inner = made_by(a, op.opcode);
  if (inner == nullptr || !inner->sources[1].is_constant()) return false;
  const uint32_t total = distance + inner->sources[1].constant() % 32;
  // A logical shift by 32 or more has no possible ones, and was folded before this.
  return become(op, op.opcode, inner->sources[0], std::min(total, 31U));
}

bool Algebra::simplify_comparison(Op& op) const {
  const auto [a, b, c] = op.sources;
  if (a == b) return become(op, mov_b32, *evaluate(op.opcode, 0, 0));
  if (op.opcode == cmp_lt_u32 && b.is_constant()) {
    if (b == 0) return become(op, mov_b32, 0);
    if (ones(a) < b.constant()) return become(op, mov_b32, 1);
  }
  if (b != 0) return false;
  if (op.opcode == cmp_ne_b32 && ones(a) == 1) return become(op, mov_b32, a);
  const Op& inner = definitions_[a.value()];
  const std::optional<Opcode> negated = opposite(inner.opcode);
  if (op.opcode != cmp_eq_b32 || !negated) return false;
  op.ftz = inner.ftz;
  return become(op, *negated, inner.sources[1], inner.sources[0]);
}

bool Algebra::simplify_select(Op& op) const {
  auto& [condition, if_true, if_false] = op.sources;
  if (simplify_condition(condition)) std::swap(if_true, if_false);
  if (condition.is_constant()) return become(op, mov_b32, condition != 0 ? if_true : if_false);
  if (if_true == if_false) return become(op, mov_b32, if_true);
  if (if_true == 0 && if_false == 1) return become(op, cmp_eq_b32, condition, 0);
  if (if_true == 1 && if_false == 0) return become(op, cmp_ne_b32, condition, 0);
  return ones(condition) == 1 && if_false == 0 && if_true.is_constant() &&
         become(op, mul_u32, condition, if_true);
}

bool Algebra::simplify_condition(Operand& condition) const {
  bool inverted = false;
  while (condition.is_value()) {
    const Op& test = definitions_[condition.value()];
    if ((test.opcode != cmp_eq_b32 && test.opcode != cmp_ne_b32) || test.sources[1] != 0) break;
    inverted = inverted != (test.opcode == cmp_eq_b32);
    condition = test.sources[0];
  }
  return inverted;
}

}  // namespace heddle::finalizer
