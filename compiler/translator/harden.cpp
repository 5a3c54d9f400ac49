#include "compiler/translator/harden.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>

#include "compiler/translator/rewriter.h"

namespace heddle::translator {
namespace {

struct Division {
  LLVMOpcode opcode;
  std::string_view name;  // HSAIL's, before the width.
  bool is_signed;
};

constexpr std::array divisions{
    Division{LLVMUDiv, "div_u", false}, Division{LLVMSDiv, "div_s", true},
    Division{LLVMURem, "rem_u", false}, Division{LLVMSRem, "rem_s", true}};

bool is_vector(Value value) { return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMVectorTypeKind; }

// Neither 0, nor the -1 that overflows with the least integer.
bool is_harmless(Value divisor) {
  return LLVMIsAConstantInt(divisor) && !LLVMIsNull(divisor) &&
         divisor != LLVMConstAllOnes(LLVMTypeOf(divisor));
}

Value divide(Rewriter& b, const Division& division, Value x, Value y) {
  Type type = LLVMTypeOf(x);
  if (is_vector(x)) {
    Value results = LLVMConstNull(type);
    for (unsigned i = 0; i < LLVMGetVectorSize(type); ++i) {
      Value index = LLVMConstInt(LLVMInt32Type(), i, 0);
      Value result = divide(b, division, LLVMBuildExtractElement(b, x, index, ""),
                            LLVMBuildExtractElement(b, y, index, ""));
      results = LLVMBuildInsertElement(b, results, result, index, "");
    }
    return results;
  }
  Type whole = LLVMIntType(std::bit_ceil(std::max(LLVMGetIntTypeWidth(type), 32U)));
  const auto resized = [&](Value value, Type to) {
    return LLVMBuildIntCast2(b, value, to, division.is_signed ? 1 : 0, "");
  };
  const std::string name =
      fmt::format("{}{}{}", hsail_prefix, division.name, LLVMGetIntTypeWidth(whole));
  return resized(build_call(b, name, whole, {resized(x, whole), resized(y, whole)}), type);
}

Value saturate(Rewriter& b, Value conversion) {
  const std::string_view name =
      LLVMIsAFPToSIInst(conversion) ? "llvm.fptosi.sat" : "llvm.fptoui.sat";
  Value source = operand(conversion, 0);
  std::array types{LLVMTypeOf(conversion), LLVMTypeOf(source)};
  Value intrinsic = LLVMGetIntrinsicDeclaration(
      b.module(), LLVMLookupIntrinsicID(name.data(), name.size()), types.data(), types.size());
  return build_call(b, std::string(name_of(intrinsic)), types[0], {source});
}

// A vector of three has a fourth element, which as_long2 would mix with the third.
bool leaves_gaps(Value instruction) {
  if (!LLVMIsAShuffleVectorInst(instruction)) return false;
  if (std::ranges::all_of(users_of(instruction), LLVMIsAStoreInst)) return false;
  for (unsigned i = 0; i < LLVMGetNumMaskElements(instruction); ++i) {
    if (LLVMGetMaskValue(instruction, i) == LLVMGetUndefMaskElem()) return true;
  }
  return false;
}

Value fill_gaps(Rewriter& b, Value shuffle) {
  std::vector<Value> mask;
  mask.reserve(LLVMGetNumMaskElements(shuffle));
  for (unsigned i = 0; i < LLVMGetNumMaskElements(shuffle); ++i) {
    const auto choice = static_cast<unsigned>(std::max(LLVMGetMaskValue(shuffle, i), 0));
    mask.push_back(LLVMConstInt(LLVMInt32Type(), choice, 0));
  }
  return LLVMBuildShuffleVector(b, operand(shuffle, 0), operand(shuffle, 1),
                                LLVMConstVector(mask.data(), static_cast<unsigned>(mask.size())),
                                "");
}

// What clang made of a constant 1 / 0, or an element that was never set, becomes zero.
Value defined(Value value) {
  if (LLVMIsUndef(value)) return LLVMConstNull(LLVMTypeOf(value));
  if (!LLVMIsAConstantVector(value)) return value;
  std::vector<Value> elements;
  elements.reserve(LLVMGetVectorSize(LLVMTypeOf(value)));
  for (int i = 0; i < LLVMGetNumOperands(value); ++i)
    elements.push_back(defined(operand(value, i)));
  return LLVMConstVector(elements.data(), static_cast<unsigned>(elements.size()));
}

void define_operands(Value instruction) {
  // Storing nothing is cheaper than storing zeros.
  if (LLVMIsAStoreInst(instruction) && !LLVMIsPoison(operand(instruction, 0))) return;
  for (int i = 0; i < LLVMGetNumOperands(instruction); ++i) {
    Value given = operand(instruction, i);
    if (Value better = defined(given); better != given) {
      LLVMSetOperand(instruction, static_cast<unsigned>(i), better);
    }
  }
}

}  // namespace

void harden(Value function) {
  for (Value instruction : instructions_of(function)) {
    define_operands(instruction);
    const LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    const auto* division = std::ranges::find(divisions, opcode, &Division::opcode);
    if (division != divisions.end() && !is_harmless(operand(instruction, 1))) {
      Rewriter b(instruction);
      b.replace(divide(b, *division, operand(instruction, 0), operand(instruction, 1)));
    } else if (opcode == LLVMFPToSI || opcode == LLVMFPToUI) {
      Rewriter b(instruction);
      b.replace(saturate(b, instruction));
    } else if (leaves_gaps(instruction)) {
      Rewriter b(instruction);
      b.replace(fill_gaps(b, instruction));
    } else if (opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMMul || opcode == LLVMShl) {
      LLVMSetNSW(instruction, 0);  // Signed integers wrap.
    }
  }
}

void relax_divisions(Value function) {
  for (Value call : instructions_of(function)) {
    for (const Division& division : divisions) {
      if (!calls(call, fmt::format("{}{}", hsail_prefix, division.name))) continue;
      if (!is_harmless(operand(call, 1))) break;
      Rewriter b(call);
      b.replace(LLVMBuildBinOp(b, division.opcode, operand(call, 0), operand(call, 1), ""));
      break;
    }
  }
}

}  // namespace heddle::translator
