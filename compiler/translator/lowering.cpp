#include "compiler/translator/lowering.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "compiler/translator/calls.h"
#include "compiler/translator/cuda.h"
#include "compiler/translator/memory.h"
#include "compiler/translator/rewriter.h"
#include "isa/encoding.h"

namespace heddle::translator {
namespace {

bool has_type(Value value, Type type) { return LLVMTypeOf(value) == type; }

// Whether it gives floats, and -cl-fast-relaxed-math or -cl-unsafe-math-optimizations covers it.
bool may_approximate(Value instruction) {
  Type type = LLVMTypeOf(instruction);
  if (LLVMGetTypeKind(type) == LLVMVectorTypeKind) type = LLVMGetElementType(type);
  return type == LLVMFloatType() &&
         (LLVMGetFastMathFlags(instruction) & LLVMFastMathApproxFunc) != 0;
}

void lower_operation(Value instruction) {
  Value callee = callee_of(instruction);
  const auto source = [&](int index) { return operand(instruction, index); };
  Rewriter b(instruction);
  if (calls(instruction, "llvm.round.")) {
    Type type = LLVMTypeOf(instruction);
    b.replace(
        build_call(b, fmt::format("__heddle_round_f{}", float_bits(type)), type, {source(0)}));
  } else if (callee && is_memcmp(callee)) {
    const std::string name = fmt::format("__heddle_memcmp_{}_{}", segment_name(space_of(source(0))),
                                         segment_name(space_of(source(1))));
    Value bytes = LLVMBuildIntCast2(b, source(2), LLVMInt32Type(), 0, "");
    b.replace(build_call(b, name, LLVMInt32Type(), {source(0), source(1), bytes}));
  } else if (calls(instruction, "llvm.trap") || calls(instruction, "llvm.debugtrap") ||
             calls(instruction, cuda_trap)) {
    const uint64_t cause = calls(instruction, cuda_trap) ? LLVMConstIntGetZExtValue(source(0)) : 0;
    // With its line in its name, a trap is not merged with another.
    build_call(b,
               fmt::format("{}debugtrap_u32 {}", hsail_prefix,
                           cause << trap_cause_shift | location_of(instruction).line),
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
  std::string name = wide_operation(instruction);
  if (name.empty()) return;
  const int converted =
      float_bits(LLVMTypeOf(instruction)) + float_bits(LLVMTypeOf(operand(instruction, 0)));
  if (converted != 0) name += fmt::format("_f{}", converted);
  const LLVMBool is_signed = (name.starts_with('s') && name != "sub") || name == "abs" ? 1 : 0;
  Type pair = LLVMVectorType(LLVMInt64Type(), 2);
  Rewriter b(instruction);
  std::vector<Value> arguments;
  for (int i = 0; i < LLVMGetNumOperands(instruction); ++i) {
    Value source = operand(instruction, i);
    if (float_bits(LLVMTypeOf(source)) != 0) arguments.push_back(source);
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
  } else if (float_bits(LLVMTypeOf(instruction)) != 0) {
    b.replace(call(LLVMTypeOf(instruction)));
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

void lower_operations(Value function) {
  for (Value instruction : instructions_of(function)) {
    if (LLVMIsACallInst(instruction)) lower_operation(instruction);
  }
}

void choose_native_functions(Value function) {
  constexpr auto names = std::to_array<std::string_view>(
      {"cos", "exp", "exp10", "log", "log2", "log10", "powr", "sin", "sqrt", "tan"});
  for (Value call : instructions_of(function)) {
    Value callee = callee_of(call);
    if (!callee || !LLVMIsDeclaration(callee) || !may_approximate(call)) continue;
    const std::string name = plain_name(callee);
    const std::string mangled = fmt::format("_Z{}{}", name.size(), name);
    if (std::ranges::count(names, name) == 0 || !name_of(callee).starts_with(mangled)) continue;
    std::vector<Value> arguments{operand(call, 0)};
    if (LLVMGetNumArgOperands(call) == 2) arguments.push_back(operand(call, 1));
    const std::string native = "native_" + name;
    Rewriter b(call);
    b.replace(build_call(
        b, fmt::format("_Z{}{}{}", native.size(), native, name_of(callee).substr(mangled.size())),
        LLVMTypeOf(call), arguments));
  }
}

void choose_native_divisions(Value function) {
  for (Value division : instructions_of(function)) {
    if (LLVMGetInstructionOpcode(division) != LLVMFDiv || !may_approximate(division) ||
        !has_type(division, LLVMFloatType()) || LLVMIsConstant(operand(division, 1))) {
      continue;
    }
    Rewriter b(division);
    Value reciprocal = build_call(b, "hsail nrcp_f32", LLVMFloatType(), {operand(division, 1)});
    b.replace(LLVMBuildFMul(b, operand(division, 0), reciprocal, ""));
  }
}

void lower_wide_arithmetic(Value function) {
  for (Value instruction : instructions_of(function)) {
    const bool reads_wide = LLVMGetNumOperands(instruction) > 0 && is_wide(operand(instruction, 0));
    if (reads_wide || is_wide(instruction)) lower_wide(instruction);
  }
}

}  // namespace heddle::translator
