#include "compiler/translator/intrinsics.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>

#include "support/bits.h"

namespace heddle::translator {
namespace {

class IntegerIntrinsics {
 public:
  IntegerIntrinsics(Body& body, const Scalars& arguments)
      : body_(body), math_(body), arguments_(arguments), a_(arguments[0]) {}

  Scalars compute(std::string_view name) {
    const bool is_signed = name.starts_with('s');
    const std::string_view rest = is_signed || name.starts_with('u') ? name.substr(1) : "";
    if (rest == "min" || rest == "max") return {math_.widened(rest, is_signed, arguments_)};
    if (rest == "add.with.overflow") return checked_sum(LLVMAdd, is_signed);
    if (rest == "sub.with.overflow") return checked_sum(LLVMSub, is_signed);
    if (rest == "mul.with.overflow") return checked_product(is_signed);
    if (rest == "add.sat") return {saturated_sum(LLVMAdd, is_signed)};
    if (rest == "sub.sat") return {saturated_sum(LLVMSub, is_signed)};
    if (name == "abs") return {math_.widened("abs", true, {a_})};
    if (name == "fshl" || name == "fshr") return {funnel_shift(name == "fshl")};
    if (name == "ctpop") return {math_.resize(count("popcount_u32_b"), a_.bits)};
    if (name == "ctlz") return {zeros("firstbit_u32_u", a_.register_bits() - a_.bits)};
    if (name == "cttz") return {zeros("lastbit_u32_u", 0)};
    if (name == "bswap") return {swap_bytes()};
    if (name == "bitreverse") return {reverse_bits()};
    return {};
  }

 private:
  Scalar is_negative(const Scalar& x) { return math_.compare(LLVMIntSLT, x, integer(x.bits, 0)); }

  Scalars checked_sum(LLVMOpcode opcode, bool is_signed) {
    const Scalar& b = arguments_[1];
    const Scalar sum = math_.binary(opcode, a_, b);
    if (!is_signed)
      return {sum, math_.compare(opcode == LLVMAdd ? LLVMIntULT : LLVMIntUGT, sum, a_)};
    // The sum should lie below a exactly when a negative number was added.
    const Scalar moved = math_.compare(opcode == LLVMAdd ? LLVMIntSLT : LLVMIntSGT, sum, a_);
    return {sum, math_.binary(LLVMXor, moved, is_negative(b))};
  }

  Scalar saturated_sum(LLVMOpcode opcode, bool is_signed) {
    const Scalars sum = checked_sum(opcode, is_signed);
    Scalar limit = integer(a_.bits, opcode == LLVMAdd ? ~0ULL : 0);
    if (is_signed) {
      const uint64_t most = low_bits(a_.bits - 1);
      limit = math_.select(is_negative(a_), integer(a_.bits, ~most), integer(a_.bits, most));
    }
    return math_.select(sum[1], limit, sum[0]);
  }

  Scalars checked_product(bool is_signed) {
    const Scalars factors{math_.widen(a_, is_signed), math_.widen(arguments_[1], is_signed)};
    const Scalar low = math_.binary(LLVMMul, factors[0], factors[1]);
    const Scalar high = math_.widened("mulhi", is_signed, factors);
    const Scalar product = math_.resize(low, a_.bits);
    const Scalar sign =
        is_signed ? math_.resize(is_negative(low), low.bits, true) : integer(low.bits, 0);
    const Scalar lost_high = math_.compare(LLVMIntNE, high, sign);
    const Scalar lost_low = math_.compare(LLVMIntNE, low, math_.widen(product, is_signed));
    return {product, math_.binary(LLVMOr, lost_high, lost_low)};
  }

  // Shifts the pair a:b and keeps its upper half (left) or its lower half.
  Scalar funnel_shift(bool left) {
    const auto bits = static_cast<uint64_t>(a_.bits);
    const Scalar& kept = arguments_[left ? 0 : 1];
    const Scalar& other = arguments_[left ? 1 : 0];
    const LLVMOpcode forward = left ? LLVMShl : LLVMLShr;
    const LLVMOpcode backward = left ? LLVMLShr : LLVMShl;
    const auto join = [&](const Scalar& amount, const Scalar& entering) {
      return math_.binary(LLVMOr, math_.binary(forward, kept, amount), entering);
    };
    Scalar amount = arguments_[2];
    if (!amount.reg) {
      amount.constant %= bits;
      if (amount.constant == 0) return kept;
      return join(amount, math_.binary(backward, other, bits - amount.constant));
    }
    // HSAIL takes the amount modulo the register's width, which is all that a rotation needs.
    if (a_.bits == a_.register_bits() && kept.reg && kept.reg == other.reg) {
      const Scalar rest = math_.binary(LLVMSub, integer(a_.bits, 0), amount);
      return join(amount, math_.binary(backward, other, rest));
    }
    amount = std::has_single_bit(bits) ? math_.binary(LLVMAnd, amount, bits - 1)
                                       : math_.binary(LLVMURem, amount, bits);
    // Two steps, since an amount of 0 must shift all of the other half out.
    const Scalar rest = math_.binary(LLVMSub, integer(a_.bits, bits - 1), amount);
    return join(amount, math_.binary(backward, math_.binary(backward, other, 1), rest));
  }

  Scalar count(std::string_view mnemonic) {
    const Scalar source = math_.widen(a_);
    return body_.compute(fmt::format("{}{}", mnemonic, source.bits), word_shape, {source});
  }

  // HSAIL finds -1 in a zero, where LLVM counts every bit.
  Scalar zeros(std::string_view mnemonic, int padding_bits) {
    Scalar found = count(mnemonic);
    if (padding_bits != 0)
      found = math_.binary(LLVMSub, found, static_cast<uint64_t>(padding_bits));
    const Scalar all = integer(32, static_cast<uint64_t>(a_.bits));
    return math_.resize(math_.widened("min", false, {found, all}), a_.bits);
  }

  Scalar swap_bytes() {
    Scalars bytes = math_.repack({a_}, Scalars(static_cast<size_t>(a_.bits / 8), {.bits = 8}));
    std::ranges::reverse(bytes);
    return math_.repack(bytes, {a_})[0];
  }

  Scalar reverse_bits() {
    const Scalar source = math_.widen(a_);
    const Scalar reversed = body_.compute(fmt::format("bitrev_b{}", source.bits), source, {source});
    return math_.repack({reversed}, {a_}, source.bits - a_.bits)[0];
  }

  Body& body_;
  Arithmetic math_;
  const Scalars& arguments_;
  Scalar a_;
};

}  // namespace

Scalars compute_intrinsic(Body& body, std::string_view name, const Scalars& arguments) {
  static const std::map<std::string_view, const char*> float_instructions{
      {"fma", "fma"},          {"fmuladd", "fma"}, {"sqrt", "sqrt"},      {"fabs", "abs"},
      {"minnum", "min"},       {"maxnum", "max"},  {"floor", "floor"},    {"ceil", "ceil"},
      {"trunc", "trunc"},      {"rint", "rint"},   {"nearbyint", "rint"}, {"roundeven", "rint"},
      {"copysign", "copysign"}};
  if (!arguments[0].is_float) return IntegerIntrinsics(body, arguments).compute(name);
  const std::vector<Operand> sources(arguments.begin(), arguments.end());
  // LLVM and HSAIL number the classes alike.
  if (name == "is.fpclass")
    return {body.compute(fmt::format("class_b1_f{}", arguments[0].bits), bit_shape, sources)};
  const auto instruction = float_instructions.find(name);
  if (instruction == float_instructions.end()) return {};
  return {body.compute(fmt::format("{}_f{}", instruction->second, arguments[0].bits), arguments[0],
                       sources)};
}

}  // namespace heddle::translator
