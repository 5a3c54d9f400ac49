#include "compiler/translator/arithmetic.h"

#include <algorithm>
#include <array>

#include "support/bits.h"
#include "support/error.h"

namespace heddle::translator {
namespace {

char letter(bool is_signed) { return is_signed ? 's' : 'u'; }
Padding padding_for(bool is_signed) { return is_signed ? Padding::sign : Padding::zeros; }

bool is_padded(const Scalar& a, bool is_signed) {
  return a.reg ? a.padding == padding_for(is_signed) : !is_signed;
}

}  // namespace

Scalar integer(int bits, uint64_t value) {
  return {.bits = bits, .constant = value & low_bits(bits)};
}

// Fills the rest of a narrow integer's register.
Scalar Arithmetic::pad(const Scalar& a, bool is_signed) {
  Scalar whole = a;
  whole.bits = a.register_bits();
  if (a.bits == whole.bits || is_padded(a, is_signed)) return whole;
  if (!is_signed) return binary(LLVMAnd, whole, low_bits(a.bits));
  const auto spare = static_cast<uint64_t>(whole.bits - a.bits);
  return binary(LLVMAShr, binary(LLVMShl, whole, spare), spare);
}

Scalar Arithmetic::resize(const Scalar& a, int bits, bool is_signed) {
  if (!a.reg) {
    const bool negative = is_signed && (a.constant >> (a.bits - 1)) != 0;
    return integer(bits, negative ? a.constant | ~low_bits(a.bits) : a.constant);
  }
  Scalar result = a;
  result.is_float = false;
  if (bits == a.bits) return result;
  const Scalar shape{.bits = bits};
  if (bits == 1) return compare(LLVMIntNE, binary(LLVMAnd, result, 1), integer(a.bits, 0));
  if (a.bits == 1) {
    result = select(a, integer(shape.register_bits(), is_signed ? ~0ULL : 1),
                    integer(shape.register_bits(), 0));
  } else if (bits > a.bits) {
    result = pad(result, is_signed);
  }
  if (result.register_bits() != shape.register_bits()) {
    const char type = letter(is_signed && bits > a.bits);
    result = body_.compute(
        fmt::format("cvt_{0}{1}_{0}{2}", type, shape.register_bits(), result.register_bits()),
        shape, {result});
  }
  result.bits = bits;
  result.padding = bits > a.bits ? padding_for(is_signed) : Padding::unknown;
  return result;
}

Scalar Arithmetic::widen(const Scalar& a, bool is_signed) {
  return resize(a, std::max(a.register_bits(), 32), is_signed);
}

Scalar Arithmetic::widened(std::string_view name, bool is_signed, const Scalars& sources) {
  const Scalar shape{.bits = std::max(sources[0].register_bits(), 32)};
  std::vector<Operand> operands;
  for (const Scalar& source : sources) operands.emplace_back(widen(source, is_signed));
  const std::string mnemonic = fmt::format("{}_{}{}", name, letter(is_signed), shape.bits);
  Scalar result = resize(body_.compute(mnemonic, shape, operands), sources[0].bits);
  if (!is_signed) result.padding = Padding::zeros;
  return result;
}

Scalar Arithmetic::shift(LLVMOpcode opcode, const Scalar& a, const Scalar& b) {
  const bool is_signed = opcode == LLVMAShr;
  const bool left = opcode == LLVMShl;
  const Scalar source = left ? a : widen(a, is_signed);
  Scalar result = body_.compute(
      fmt::format("{}_{}{}", left ? "shl" : "shr", letter(is_signed), a.register_bits()), a,
      {source, resize(b, 32)});
  if (!left) result.padding = padding_for(is_signed);
  return result;
}

Scalar Arithmetic::binary(LLVMOpcode opcode, const Scalar& a, const Scalar& b) {
  const auto plain = [&](std::string_view name, bool keeps_zeros = false) {
    Scalar result = body_.compute(fmt::format("{}{}", name, a.register_bits()), a, {a, b});
    if (keeps_zeros) result.padding = Padding::zeros;
    return result;
  };
  if (opcode == LLVMAnd) return plain("and_b", is_padded(a, false) || is_padded(b, false));
  if (opcode == LLVMOr) return plain("or_b", is_padded(a, false) && is_padded(b, false));
  if (opcode == LLVMXor) return plain("xor_b", is_padded(a, false) && is_padded(b, false));
  if (a.bits == 1) return resize(binary(opcode, widen(a), widen(b)), 1);
  switch (opcode) {
    case LLVMAdd:
      return plain("add_u");
    case LLVMSub:
      return plain("sub_u");
    case LLVMMul:
      return plain("mul_u");
    case LLVMUDiv:
    case LLVMSDiv:
      return widened("div", opcode == LLVMSDiv, {a, b});
    case LLVMURem:
    case LLVMSRem:
      return widened("rem", opcode == LLVMSRem, {a, b});
    default:
      return shift(opcode, a, b);
  }
}

Scalar Arithmetic::binary(LLVMOpcode opcode, const Scalar& a, uint64_t b) {
  return binary(opcode, a, integer(a.bits, b));
}

Scalar Arithmetic::compare(LLVMIntPredicate predicate, const Scalar& a, const Scalar& b) {
  static constexpr std::array names{"eq", "ne", "gt", "ge", "lt", "le", "gt", "ge", "lt", "le"};
  const bool is_signed = predicate >= LLVMIntSGT;
  const Scalar left = widen(a, is_signed);
  return body_.compute(
      fmt::format("cmp_{}_b1_{}{}", names.at(predicate - LLVMIntEQ), letter(is_signed), left.bits),
      bit_shape, {left, widen(b, is_signed)});
}

Scalar Arithmetic::select(const Scalar& condition, const Scalar& a, const Scalar& b) {
  // LLVM writes `and` and `or` of conditions as selects.
  if (a.bits == 1 && !b.reg && b.constant == 0) return binary(LLVMAnd, condition, a);
  if (a.bits == 1 && !a.reg && a.constant == 1) return binary(LLVMOr, condition, b);
  Scalar result = body_.compute(fmt::format("cmov_b{}", a.register_bits()), a,
                                {condition, a.as_bits(), b.as_bits()});
  if (is_padded(a, false) && is_padded(b, false)) result.padding = Padding::zeros;
  return result;
}

Scalar Arithmetic::cut(const Scalars& sources, int start, int bits) {
  std::optional<Scalar> result;
  int low = -start;  // Where the source lies, counted from the result's lowest bit.
  for (const Scalar& source : sources) {
    if (low < bits && low + source.bits > 0) {
      Scalar piece = resize(source, source.bits);
      if (low < 0) piece = binary(LLVMLShr, piece, static_cast<uint64_t>(-low));
      piece = resize(piece, bits);
      if (low > 0) piece = binary(LLVMShl, piece, static_cast<uint64_t>(low));
      result = result ? binary(LLVMOr, *result, piece) : piece;
    }
    low += source.bits;
  }
  return result.value_or(integer(bits, 0));
}

Scalars Arithmetic::repack(const Scalars& sources, const Scalars& shapes, int start) {
  Scalars results;
  for (const Scalar& shape : shapes) {
    results.push_back(cut(sources, start, shape.bits));
    results.back().is_float = shape.is_float;
    start += shape.bits;
  }
  return results;
}

}  // namespace heddle::translator
