#include "compiler/translator/lowering.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "compiler/translator/memory.h"
#include "compiler/translator/rewriter.h"

namespace heddle::translator {
namespace {

bool has_type(Value value, Type type) { return LLVMTypeOf(value) == type; }

void lower_operation(Value instruction) {
  Value callee = callee_of(instruction);
  const auto source = [&](int index) { return operand(instruction, index); };
  Rewriter b(instruction);
  if (LLVMIsAFPExtInst(instruction) && has_type(source(0), LLVMHalfType()) &&
      has_type(instruction, LLVMFloatType())) {
    Value bits = LLVMBuildBitCast(b, source(0), LLVMInt16Type(), "");
    b.replace(build_call(b, "__heddle_half_to_float", LLVMFloatType(), {bits}));
  } else if (LLVMIsAFPTruncInst(instruction) && has_type(instruction, LLVMHalfType()) &&
             has_type(source(0), LLVMFloatType())) {
    Value bits = build_call(b, "__heddle_float_to_half", LLVMInt16Type(), {source(0)});
    b.replace(LLVMBuildBitCast(b, bits, LLVMHalfType(), ""));
  } else if (calls(instruction, "llvm.round.f32")) {
    b.replace(build_call(b, "__heddle_round", LLVMFloatType(), {source(0)}));
  } else if (callee && is_memcmp(callee)) {
    const std::string name = fmt::format("__heddle_memcmp_{}_{}", segment_name(space_of(source(0))),
                                         segment_name(space_of(source(1))));
    b.replace(build_call(b, name, LLVMInt32Type(), {source(0), source(1), source(2)}));
  } else if (calls(instruction, "llvm.trap") || calls(instruction, "llvm.debugtrap")) {
    // With its line in its name, a trap is not merged with another.
    build_call(b, fmt::format("{}debugtrap_u32 {}", hsail_prefix, location_of(instruction).line),
               LLVMVoidType(), {});
    b.replace(nullptr);
  } else if (calls(instruction, "llvm.prefetch")) {
    b.replace(nullptr);
  }
}

// The function of firmware/builtins/wide.cl that does the instruction's work, or "".
std::string wide_operation(Value instruction) {
  static const std::map<LLVMOpcode, const char*> names{
      {LLVMAdd, "add"},      {LLVMSub, "sub"},     {LLVMMul, "mul"},      {LLVMUDiv, "udiv"},
      {LLVMSDiv, "sdiv"},    {LLVMURem, "urem"},   {LLVMSRem, "srem"},    {LLVMShl, "left"},
      {LLVMLShr, "uright"},  {LLVMAShr, "sright"}, {LLVMSExt, "sextend"}, {LLVMUIToFP, "ufloat"},
      {LLVMSIToFP, "sfloat"}};
  const LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
  // The translator moves bits about by itself.
  if ((opcode == LLVMShl || opcode == LLVMLShr) && LLVMIsConstant(operand(instruction, 1)))
    return "";
  if (opcode == LLVMICmp)
    return LLVMGetICmpPredicate(instruction) >= LLVMIntSGT ? "sorder" : "uorder";
  if (Value callee = callee_of(instruction)) {
    const std::string_view name = name_of(callee);
    if (name.starts_with(hsail_prefix)) {  // As in "hsail div_s128".
      return fmt::format("{}{}", name[name.find('_') + 1], name.substr(hsail_prefix.size(), 3));
    }
    std::string intrinsic(intrinsic_name(callee));
    std::ranges::replace(intrinsic, '.', '_');
    return intrinsic;
  }
  return names.contains(opcode) ? names.at(opcode) : "";
}

void lower_wide(Value instruction) {
  const std::string name = wide_operation(instruction);
  if (name.empty()) return;
  const LLVMBool is_signed = (name.starts_with('s') && name != "sub") || name == "abs" ? 1 : 0;
  Type pair = LLVMVectorType(LLVMInt64Type(), 2);
  Rewriter b(instruction);
  std::vector<Value> arguments;
  for (int i = 0; i < LLVMGetNumOperands(instruction); ++i) {
    Value source = operand(instruction, i);
    if (has_type(source, LLVMFloatType())) arguments.push_back(source);
    if (LLVMGetTypeKind(LLVMTypeOf(source)) != LLVMIntegerTypeKind) continue;
    // An intrinsic's last operand may be a flag that allows it to assume something.
    if (i > 0 && has_type(source, LLVMInt1Type())) continue;
    const unsigned spare = 128 - LLVMGetIntTypeWidth(LLVMTypeOf(source));
    if (spare > 128) unsupported(instruction, "integers of more than 128 bits");
    arguments.push_back(
        LLVMBuildBitCast(b, LLVMBuildZExtOrBitCast(b, source, LLVMInt128Type(), ""), pair, ""));
    if (is_signed && spare != 0) {
      arguments.back() = build_call(b, "__heddle_wide_sign", pair,
                                    {arguments.back(), LLVMConstInt(LLVMInt32Type(), spare, 0)});
    }
  }
  const auto call = [&](Type result) {
    return build_call(b, "__heddle_wide_" + name, result, arguments);
  };
  if (LLVMIsAICmpInst(instruction)) {
    // The order is 0, 1 or 2 for less, equal or greater.
    b.replace(LLVMBuildICmp(b, LLVMGetICmpPredicate(instruction), call(LLVMInt32Type()),
                            LLVMConstInt(LLVMInt32Type(), 1, 0), ""));
  } else if (has_type(instruction, LLVMFloatType())) {
    b.replace(call(LLVMFloatType()));
  } else if (is_wide(instruction)) {
    Value whole = LLVMBuildBitCast(b, call(pair), LLVMInt128Type(), "");
    b.replace(LLVMBuildTruncOrBitCast(b, whole, LLVMTypeOf(instruction), ""));
  }
}

}  // namespace

bool is_memcmp(Value function) {
  return LLVMIsDeclaration(function) && LLVMCountParams(function) == 3 &&
         (name_of(function) == "memcmp" || name_of(function) == "bcmp");
}

void lower_operations(Value kernel) {
  for (Value instruction : instructions_of(kernel)) {
    if (LLVMIsACastInst(instruction) || LLVMIsACallInst(instruction)) lower_operation(instruction);
  }
}

void lower_wide_arithmetic(Value kernel) {
  for (Value instruction : instructions_of(kernel)) {
    const bool reads_wide = LLVMGetNumOperands(instruction) > 0 && is_wide(operand(instruction, 0));
    if (reads_wide || is_wide(instruction)) lower_wide(instruction);
  }
}

}  // namespace heddle::translator
