// LLVM's integer operations, for any width up to 64 bits, in HSAIL's 1-, 32- and 64-bit ones.
#pragma once

#include "compiler/translator/body.h"

namespace heddle::translator {

// An LLVM value: the elements of a vector, the fields of a struct, or the 64-bit pieces of a wider
// integer, lowest first.
using Scalars = std::vector<Scalar>;

Scalar integer(int bits, uint64_t value);

class Arithmetic {
 public:
  explicit Arithmetic(Body& body) : body_(body) {}

  // Truncates or extends.
  Scalar resize(const Scalar& a, int bits, bool is_signed = false);
  // Extends to a whole $s or $d register.
  Scalar widen(const Scalar& a, bool is_signed = false);
  // The instruction `name` on widened operands, with a result as wide as they were.
  Scalar widened(std::string_view name, bool is_signed, const Scalars& sources);

  Scalar binary(LLVMOpcode opcode, const Scalar& a, const Scalar& b);
  Scalar binary(LLVMOpcode opcode, const Scalar& a, uint64_t b);
  Scalar compare(LLVMIntPredicate predicate, const Scalar& a, const Scalar& b);
  Scalar select(const Scalar& condition, const Scalar& a, const Scalar& b);

  // Lays `sources` end to end and cuts numbers like `shapes` from them, starting at bit `start`.
  // Bits that lie outside the sources are zero.
  Scalars repack(const Scalars& sources, const Scalars& shapes, int start = 0);

 private:
  Scalar pad(const Scalar& a, bool is_signed);
  Scalar shift(LLVMOpcode opcode, const Scalar& a, const Scalar& b);
  Scalar cut(const Scalars& sources, int start, int bits);

  Body& body_;
};

}  // namespace heddle::translator
