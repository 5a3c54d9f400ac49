// Division by a constant as a multiplication by its reciprocal, after Granlund and Montgomery.
#include <algorithm>
#include <bit>
#include <utility>

#include "compiler/finalizer/builder.h"
#include "compiler/finalizer/passes.h"

namespace heddle::finalizer {
namespace {

using enum Opcode;

Operand unsigned_quotient(Builder& b, Operand x, uint32_t divisor) {
  const auto bits = static_cast<uint32_t>(index_bits(divisor));
  if (std::has_single_bit(divisor)) return b.emit(shr_u32, x, bits);
  const uint64_t scale = uint64_t{1} << (31 + bits);
  const uint64_t reciprocal = scale / divisor + 1;
  if (reciprocal * divisor - scale <= uint64_t{1} << (bits - 1)) {
    return b.emit(shr_u32, b.emit(mulhi_u32, x, static_cast<uint32_t>(reciprocal)), bits - 1);
  }
  // The reciprocal needs 33 bits. Its top bit adds x, in a way that cannot overflow.
  const uint64_t low_part = (((uint64_t{1} << bits) - divisor) << 32) / divisor + 1;
  const Operand partial = b.emit(mulhi_u32, x, static_cast<uint32_t>(low_part));
  const Operand half = b.emit(shr_u32, b.emit(sub_u32, x, partial), 1);
  return b.emit(shr_u32, b.emit(add_u32, half, partial), bits - 1);
}

Operand signed_quotient(Builder& b, Operand x, uint32_t divisor) {
  const bool negative = divisor >> 31 != 0;
  const uint32_t magnitude = negative ? -divisor : divisor;
  const auto bits = static_cast<uint32_t>(std::max(index_bits(magnitude), 1));
  const auto reciprocal = static_cast<uint32_t>((uint64_t{1} << (31 + bits)) / magnitude + 1);
  const Operand product = b.emit(add_u32, x, b.emit(mulhi_s32, x, reciprocal));
  const Operand floor = b.emit(shr_s32, product, bits - 1);
  const Operand sign = b.emit(shr_s32, x, 31);
  return negative ? b.emit(sub_u32, sign, floor) : b.emit(sub_u32, floor, sign);
}

Operand divide(Builder& b, Opcode opcode, Operand x, uint32_t divisor) {
  if (opcode == rem_u32 && std::has_single_bit(divisor)) return b.emit(and_b32, x, divisor - 1);
  const Operand quotient = opcode == div_s32 || opcode == rem_s32
                               ? signed_quotient(b, x, divisor)
                               : unsigned_quotient(b, x, divisor);
  return opcode == div_s32 || opcode == div_u32 ? quotient : b.emit(mad_u32, quotient, -divisor, x);
}

}  // namespace

void divide_by_multiplying(Function& function) {
  Builder b(function);
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    b.enter(id);
    for (const Op& op : std::exchange(function.blocks[id].ops, {})) {
      const Operand divisor = op.sources[1];
      if (op.opcode >= div_u32 && op.opcode <= rem_s32 && divisor.is_constant() && divisor != 0) {
        b.set_origin(op.position);
        b.assign(Operand::of(op.result), divide(b, op.opcode, op.sources[0], divisor.constant()));
      } else {
        b.append(op);
      }
    }
  }
}

}  // namespace heddle::finalizer
