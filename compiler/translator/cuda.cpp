#include "compiler/translator/cuda.h"

#include <fmt/format.h>
#include <llvm-c/Transforms/PassBuilder.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "compiler/frontend/library_folder.h"
#include "compiler/translator/calls.h"
#include "compiler/translator/cuda_kernels.h"
#include "compiler/translator/indirect_calls.h"
#include "compiler/translator/origins.h"
#include "compiler/translator/rewriter.h"
#include "compiler/translator/signature.h"

namespace heddle::translator {
namespace {

// A generic pointer takes 8 bytes, as on the host, but arithmetic on it has 32 bits.
constexpr const char* cuda_layout =
    "e-p:64:64:64:32-p1:32:32-p3:32:32-p4:32:32-p101:32:32-i64:64-i128:128-v16:16-v32:32-n16:32:64";
constexpr std::string_view variable_section = "heddle_variable";

std::string_view section_of(Value variable) {
  const char* section = LLVMGetSection(variable);
  return section != nullptr ? section : "";
}

std::vector<Value> arguments_of(Value call) {
  std::vector<Value> arguments(LLVMGetNumArgOperands(call));
  for (size_t i = 0; i < arguments.size(); ++i) arguments[i] = operand(call, static_cast<int>(i));
  return arguments;
}

// OpenCL's name for what an instruction computes, if it is a function of C's math library.
std::string math_function(Value instruction) {
  static const std::set<std::string, std::less<>> names{
      "acos",  "acosh", "asin",      "asinh", "atan",      "atan2",  "atanh", "cbrt",  "cos",
      "cosh",  "cospi", "erf",       "erfc",  "exp",       "exp10",  "exp2",  "expm1", "fdim",
      "fmod",  "frexp", "hypot",     "ilogb", "ldexp",     "lgamma", "log",   "log10", "log1p",
      "log2",  "logb",  "nextafter", "pow",   "remainder", "remquo", "rsqrt", "sin",   "sinh",
      "sinpi", "sqrt",  "tan",       "tanh",  "tgamma"};
  if (LLVMGetInstructionOpcode(instruction) == LLVMFRem) return "fmod";
  Value callee = callee_of(instruction);
  if (!callee || !LLVMIsDeclaration(callee) || LLVMCountParams(callee) == 0) return "";
  const int bits = float_bits(LLVMTypeOf(operand(instruction, 0)));
  const std::string spelled = demangled(name_of(callee));
  std::string_view name = std::string_view(spelled).substr(0, spelled.find('('));
  if (LLVMGetIntrinsicID(callee) != 0) {
    name = name.substr(5, name.find('.', 5) - 5);
    if (name == "frexp") return "";  // It gives a struct.
  } else if (bits == 32 && name.ends_with('f')) {
    name.remove_suffix(1);
  }
  return bits >= 32 && names.contains(name) ? std::string(name) : "";
}

void call_opencl(Value instruction, const std::string& name, const CudaModes& modes) {
  const std::vector<Value> arguments =
      callee_of(instruction) ? arguments_of(instruction)
                             : std::vector{operand(instruction, 0), operand(instruction, 1)};
  std::string mangled = fmt::format("_Z{}{}", name.size(), name);
  for (Value argument : arguments) {
    const int bits = float_bits(LLVMTypeOf(argument));
    mangled += is_pointer(argument) ? "Pi" : bits == 0 ? "i" : bits == 32 ? "f" : "d";
  }
  Rewriter b(instruction);
  Value call = build_call(b, mangled, LLVMTypeOf(instruction), arguments);
  const bool approximates =
      LLVMCanValueUseFastMathFlags(call) &&
      (modes.fast_math || (LLVMGetFastMathFlags(instruction) & LLVMFastMathApproxFunc) != 0);
  if (approximates) LLVMSetFastMathFlags(call, LLVMFastMathApproxFunc);
  b.replace(call);
}

// C++ leaves a shift by a word's width or more undefined. NVIDIA's GPUs shift every bit out, and
// programs rely on that.
void clamp_shift(Value shift) {
  const LLVMOpcode opcode = LLVMGetInstructionOpcode(shift);
  Type type = LLVMTypeOf(shift);
  if ((opcode != LLVMShl && opcode != LLVMLShr && opcode != LLVMAShr) ||
      LLVMGetTypeKind(type) != LLVMIntegerTypeKind ||
      location_of(shift).file.starts_with(library_folder)) {
    return;
  }
  Rewriter b(shift);
  Value last = LLVMConstInt(type, LLVMGetIntTypeWidth(type) - 1, 0);
  Value amount = operand(shift, 1);
  Value fits = LLVMBuildICmp(b, LLVMIntULE, amount, last, "");
  if (fits == LLVMConstInt(LLVMInt1Type(), 1, 0)) return;
  if (opcode == LLVMAShr)
    return LLVMSetOperand(shift, 1, LLVMBuildSelect(b, fits, amount, last, ""));
  b.replace(LLVMBuildSelect(b, fits, LLVMBuildBinOp(b, opcode, operand(shift, 0), amount, ""),
                            LLVMConstNull(type), ""));
}

void adopt_instruction(Value instruction, const CudaModes& modes) {
  if (const std::string name = math_function(instruction); !name.empty())
    return call_opencl(instruction, name, modes);
  if (modes.fast_math && LLVMGetInstructionOpcode(instruction) == LLVMFDiv)
    LLVMSetFastMathFlags(instruction, LLVMFastMathApproxFunc);
  // A texture reference holds a texture object, which no kernel changes.
  if (calls(instruction, "llvm.nvvm.texsurf.handle")) {
    Rewriter b(instruction);
    Value handle = LLVMBuildLoad2(b, LLVMInt64Type(), operand(instruction, 0), "");
    constexpr std::string_view invariant = "invariant.load";
    LLVMSetMetadata(handle, LLVMGetMDKindID(invariant.data(), invariant.size()),
                    LLVMMDNode(nullptr, 0));
    b.replace(handle);
  } else {
    clamp_shift(instruction);
  }
}

void adopt_variable(Value variable) {
  if (name_of(variable).starts_with("llvm.")) return LLVMDeleteGlobal(variable);
  if (LLVMIsDeclaration(variable)) return;
  // The host can change one behind LLVM's back, or read one that no kernel does.
  const bool is_visible = space_of(variable) != Space::local &&
                          space_of(variable) != Space::private_ &&
                          LLVMGetLinkage(variable) != LLVMInternalLinkage &&
                          LLVMGetLinkage(variable) != LLVMPrivateLinkage;
  LLVMSetLinkage(variable, is_visible ? LLVMExternalLinkage : LLVMInternalLinkage);
  if (space_of(variable) != Space::local)
    LLVMSetSection(variable, std::string(variable_section).c_str());
}

// Computes, at a function's start, the constants that stand for what only a work-item knows.
class BuiltinVariables {
 public:
  explicit BuiltinVariables(Value function)
      : b_(LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function))) {
    LLVMSetCurrentDebugLocation2(b_, nullptr);
  }

  // `constant` itself if it depends on none.
  Value value_of(Value constant) {
    if (!LLVMIsAGlobalVariable(constant) && !LLVMIsAConstantExpr(constant)) return constant;
    if (!known_.contains(constant))
      known_[constant] = LLVMIsAConstantExpr(constant) ? expression(constant) : variable(constant);
    return known_[constant];
  }

 private:
  Value instruction(const std::string& text, Type type = LLVMInt32Type()) {
    return build_call(b_, std::string(hsail_prefix) + text, type, {});
  }

  Value variable(Value global) {
    static const std::map<std::string_view, const char*> queries{{"threadIdx", "workitemid"},
                                                                 {"blockIdx", "workgroupid"},
                                                                 {"blockDim", "workgroupsize"},
                                                                 {"gridDim", "gridgroups"}};
    if (!LLVMIsDeclaration(global)) return global;
    if (space_of(global) == Space::local) {
      return instruction(fmt::format("ld_kernarg_align(4)_u32 [{}]", dynamic_shared_symbol),
                         LLVMTypeOf(global));
    }
    std::vector<Value> words;
    if (name_of(global) == "warpSize") {
      // A warp of 64 lanes is two of CUDA's.
      words = {build_call(b_, "llvm.umin.i32", LLVMInt32Type(),
                          {instruction("mov_u32 WAVESIZE"), LLVMConstInt(LLVMInt32Type(), 32, 0)})};
    } else if (const auto query = queries.find(name_of(global)); query != queries.end()) {
      for (int d = 0; d < 3; ++d)
        words.push_back(instruction(fmt::format("{}_u32 {}", query->second, d)));
    } else {
      return global;
    }
    Value copy = LLVMBuildAlloca(b_, LLVMArrayType2(LLVMInt32Type(), words.size()), "");
    for (size_t i = 0; i < words.size(); ++i) {
      Value index = LLVMConstInt(LLVMInt32Type(), i, 0);
      LLVMBuildStore(b_, words[i], LLVMBuildGEP2(b_, LLVMInt32Type(), copy, &index, 1, ""));
    }
    return copy;
  }

  Value expression(Value constant) {
    std::vector<Value> parts;
    bool differs = false;
    for (int i = 0; i < LLVMGetNumOperands(constant); ++i) {
      parts.push_back(value_of(operand(constant, i)));
      differs |= parts.back() != operand(constant, i);
    }
    if (!differs) return constant;
    const LLVMOpcode opcode = LLVMGetConstOpcode(constant);
    if (opcode == LLVMGetElementPtr) {
      return LLVMBuildGEP2(b_, LLVMGetGEPSourceElementType(constant), parts[0], parts.data() + 1,
                           static_cast<unsigned>(parts.size() - 1), "");
    }
    if (parts.size() == 2) return LLVMBuildBinOp(b_, opcode, parts[0], parts[1], "");
    return LLVMBuildCast(b_, opcode, parts[0], LLVMTypeOf(constant), "");
  }

  Rewriter b_;
  std::map<Value, Value> known_;
};

}  // namespace

bool is_cuda(LLVMModuleRef module) {
  return std::string_view(LLVMGetTarget(module)).starts_with("nvptx64");
}

void adopt_cuda(LLVMModuleRef module, const CudaModes& modes) {
  if (!modes.variables_only) describe_cuda_kernels(module);
  LLVMSetTarget(module, "nvptx-unknown-unknown");
  LLVMSetDataLayout(module, cuda_layout);
  allow_generic_pointers(module);
  for (Value variable : variables_of(module)) adopt_variable(variable);
  for (Value function : functions_of(module)) {
    if (LLVMIsDeclaration(function)) continue;
    // A `clamp` of the user's must not take the place of the one that the libraries call.
    if (!is_kernel(function)) LLVMSetLinkage(function, LLVMInternalLinkage);
    if (modes.unoptimised && !location_of(function).file.starts_with(library_folder))
      add_mark(function, "heddle-unoptimised");
  }
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  // The debugger wants the variables of unoptimised code.
  LLVMRunPasses(module, modes.unoptimised ? "globaldce" : "strip-nonlinetable-debuginfo,globaldce",
                nullptr, options);
  LLVMDisposePassBuilderOptions(options);
  for (Value function : functions_of(module)) {
    for (Value instruction : instructions_of(function)) adopt_instruction(instruction, modes);
  }
  lower_indirect_calls(module);
}

void lower_builtin_variables(Value function) {
  BuiltinVariables variables(function);
  for (Value instruction : instructions_of(function)) {
    for (int i = 0; i < LLVMGetNumOperands(instruction); ++i) {
      Value given = operand(instruction, i);
      if (Value value = variables.value_of(given); value != given)
        LLVMSetOperand(instruction, static_cast<unsigned>(i), value);
    }
  }
}

bool is_cuda_variable(Value variable) { return section_of(variable) == variable_section; }

bool is_cuda_symbol(Value variable) {
  return is_cuda_variable(variable) && LLVMGetLinkage(variable) == LLVMExternalLinkage;
}

std::string symbol_pragma(Value variable, const std::string& symbol) {
  if (!is_cuda_symbol(variable)) return "";
  return fmt::format("pragma \"heddle.symbol\", \"{}\", {};\n", symbol,
                     string_literal(name_of(variable)));
}

}  // namespace heddle::translator
