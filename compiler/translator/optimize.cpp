#include "compiler/translator/optimize.h"

#include <llvm-c/DebugInfo.h>
#include <llvm-c/Support.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>

#include <algorithm>
#include <array>
#include <unordered_map>
#include <unordered_set>

#include "compiler/translator/harden.h"
#include "compiler/translator/lowering.h"
#include "compiler/translator/printf.h"
#include "compiler/translator/signature.h"
#include "compiler/translator/variable_slots.h"
#include "support/error.h"

namespace heddle::translator {
namespace {

constexpr size_t max_inlined_instructions = 1'000'000;
constexpr int max_call_depth = 256;
// LLVM's loop passes take a time that grows with a kernel's loops times its blocks. This much is
// about half a second.
constexpr size_t max_loops_times_blocks = 250'000;

// NVPTX's cost model suits the core: it knows that branches diverge, so it does not thread jumps
// or unswitch loops, and that an address is a register plus a constant.
LLVMTargetMachineRef make_cost_model(LLVMModuleRef module) {
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  const std::array options{
      "heddle-translator",
      "-scalarize-load-store",
      "-vectorize-loops=false",
      "-interleave-loops=false",
      "-vectorize-slp=false",
      "-replexitval=never",   // A loop's closed form can need integers of more than 64 bits.
      "-unroll-max-count=4",  // Enough to overlap loads without running out of registers.
      "-pragma-unroll-threshold=100000",
  };
  LLVMParseCommandLineOptions(options.size(), options.data(), "");
  return LLVMCreateTargetMachine(LLVMGetTargetFromName("nvptx"), LLVMGetTarget(module), "", "",
                                 LLVMCodeGenLevelDefault, LLVMRelocDefault, LLVMCodeModelDefault);
}

void run_passes(LLVMModuleRef module, LLVMTargetMachineRef cost_model, const std::string& passes) {
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  LLVMErrorRef error = LLVMRunPasses(module, passes.c_str(), cost_model, options);
  LLVMDisposePassBuilderOptions(options);
  if (error) fail(Status::failure, "LLVM refused its passes: {}", LLVMGetErrorMessage(error));
}

void remove_attribute(Value function, std::string_view name) {
  LLVMRemoveEnumAttributeAtIndex(function, whole_function, attribute_kind(name));
  for (Value call : users_of(function)) {
    if (callee_of(call) != function) continue;
    LLVMRemoveCallSiteEnumAttribute(call, whole_function, attribute_kind(name));
  }
}

// A mangled name starts with _Z and the length of the plain one.
std::string plain_name(Value function) {
  std::string name(name_of(function));
  const size_t start = name.find_first_not_of("0123456789", 2);
  if (!name.starts_with("_Z") || start == 2 || start == std::string::npos) return name;
  return name.substr(start, std::strtoul(&name[2], nullptr, 10));
}

void check_defined(Value call, Value callee) {
  if (!LLVMIsDeclaration(callee) || LLVMGetIntrinsicID(callee) != 0) return;
  const std::string name = plain_name(callee);
  if (name.starts_with(hsail_prefix) || is_printf(callee) || is_memcmp(callee)) return;
  if (name.starts_with("__heddle_wide_")) unsupported(call, "this operation on `long long`");
  if (name_of(callee).find("ocl_image") != std::string::npos) unsupported(call, "images");
  if (name == "__translate_sampler_initializer") unsupported(call, "images and their samplers");
  refuse(call, fmt::format("the function '{}' is declared but never defined", name));
}

// Follows every call from a kernel, to refuse what cannot be inlined before time is spent on it.
class CallChecker {
 public:
  size_t inlined_size(Value function, int depth = 0) {
    if (const auto known = sizes_.find(function); known != sizes_.end()) return known->second;
    sizes_[function] = being_visited;
    size_t size = 0;
    for (Value instruction : instructions_of(function)) {
      size += LLVMIsACallInst(instruction) ? call_size(instruction, depth) : 1;
      if (size <= max_inlined_instructions) continue;
      refuse(function, fmt::format("'{}' passes the limit of {} operations once its calls are "
                                   "inlined",
                                   plain_name(function), max_inlined_instructions));
    }
    return sizes_[function] = size;
  }

 private:
  static constexpr size_t being_visited = SIZE_MAX;

  size_t call_size(Value call, int depth) {
    Value callee = callee_of(call);
    if (!callee) unsupported(call, "inline assembly or indirect calls");
    check_defined(call, callee);
    if (depth == max_call_depth) {
      refuse(call, fmt::format("calls nest deeper than the limit of {}", max_call_depth));
    }
    const size_t size = inlined_size(callee, depth + 1);
    if (size == being_visited) {
      unsupported(call, fmt::format("recursion: '{}' calls itself", plain_name(callee)));
    }
    return size + 1;
  }

  std::unordered_map<Value, size_t> sizes_;
};

bool is_hsail(Value function) { return name_of(function).starts_with(hsail_prefix); }

bool is_cross_lane(Value function) {
  return name_of(function).starts_with("hsail activelane") ||
         name_of(function) == "hsail wavebarrier";
}

bool returns_value(Value function) {
  return LLVMGetTypeKind(LLVMGetReturnType(LLVMGlobalGetValueType(function))) != LLVMVoidTypeKind;
}

void mark_for_inlining(Value function) {
  for (const char* name : {"noinline", "optnone"}) remove_attribute(function, name);
  add_attribute(function, "alwaysinline");
  if (!is_kernel(function)) LLVMSetLinkage(function, LLVMInternalLinkage);
  // LLVM would put a switch's table of results in the private address space.
  LLVMAddTargetDependentFunctionAttr(function, "no-jump-tables", "true");
}

// clang assumes that any function may hold a barrier, which would pin these calls in place.
void mark_as_pure(Value function) {
  // What depends on which lanes are active does stay in place, but loads and stores may pass it.
  if (is_cross_lane(function)) {
    constexpr uint64_t only_inaccessible_memory = 3 << 2;
    return add_attribute(function, "memory", only_inaccessible_memory);
  }
  remove_attribute(function, "convergent");
  for (const char* name : {"speculatable", "willreturn", "nosync", "nounwind", "memory"}) {
    add_attribute(function, name);
  }
}

// LLVM takes `restrict` to mean that not even a barrier lets other work-items' stores be seen.
void forget_restrict(Value function) {
  for (unsigned i = 1; i <= LLVMCountParams(function); ++i) {
    LLVMRemoveEnumAttributeAtIndex(function, i, attribute_kind("noalias"));
  }
}

// Lanes may pass values that only other lanes have set, as to sub_group_broadcast.
void allow_unset_arguments(Value function) {
  const unsigned kind = attribute_kind("noundef");
  for (unsigned i = 0; i <= LLVMCountParams(function); ++i) {
    LLVMRemoveEnumAttributeAtIndex(function, i, kind);
    for (Value call : users_of(function)) {
      if (callee_of(call) == function) LLVMRemoveCallSiteEnumAttribute(call, i, kind);
    }
  }
}

void prepare_functions(LLVMModuleRef module) {
  const std::vector<Value> functions = functions_of(module);
  const bool synchronizes =
      std::ranges::any_of(functions, [](Value f) { return is_hsail(f) && !returns_value(f); });
  CallChecker checker;
  for (Value function : functions) {
    if (is_kernel(function)) {
      signature_of(function);  // An image is best reported as a parameter.
      checker.inlined_size(function);
    }
    allow_unset_arguments(function);
    if (LLVMIsDeclaration(function)) continue;
    mark_for_inlining(function);
    if (synchronizes) forget_restrict(function);
  }
}

void inline_calls(LLVMModuleRef module, LLVMTargetMachineRef cost_model) {
  for (Value function : functions_of(module)) {
    if (is_hsail(function) && returns_value(function)) mark_as_pure(function);
  }
  run_passes(module, cost_model, "always-inline,globaldce,function(scalarizer)");
}

// Whether a lowering has called for something that must now be linked and inlined.
bool lacks_builtins(LLVMModuleRef module) {
  return std::ranges::any_of(functions_of(module), [](Value function) {
    return name_of(function).starts_with("__heddle_") && LLVMIsDeclaration(function);
  });
}

// A struct parameter is a private copy of kernarg memory. Spelling that out lets LLVM drop the
// copy where the kernel only reads it.
void copy_struct_parameters(Value kernel, LLVMBuilderRef builder) {
  LLVMPositionBuilderBefore(builder, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(kernel)));
  LLVMSetCurrentDebugLocation2(builder, nullptr);
  for (const Kernarg& kernarg : signature_of(kernel)) {
    if (kernarg.kind != "bytes") continue;
    Value original = LLVMAddGlobalInAddressSpace(LLVMGetGlobalParent(kernel), kernarg.type,
                                                 (kernarg.symbol + ".").c_str(),
                                                 static_cast<unsigned>(Space::kernarg));
    LLVMSetGlobalConstant(original, 1);
    LLVMSetAlignment(original, kernarg.alignment);
    Value copy = LLVMBuildAlloca(builder, kernarg.type, "");
    LLVMSetAlignment(copy, kernarg.alignment);
    LLVMReplaceAllUsesWith(kernarg.parameter, copy);
    LLVMBuildMemCpy(builder, copy, kernarg.alignment, original, kernarg.alignment,
                    LLVMConstInt(LLVMInt32Type(), kernarg.bytes, 0));
  }
}

// clang lays blocks out as the source does, so each loop has a branch that leads backwards.
bool has_too_many_loops(Value kernel) {
  std::unordered_set<LLVMBasicBlockRef> passed;
  size_t loops = 0;
  for (auto* block = LLVMGetFirstBasicBlock(kernel); block; block = LLVMGetNextBasicBlock(block)) {
    passed.insert(block);
    Value branch = LLVMGetBasicBlockTerminator(block);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); ++i) {
      loops += passed.count(LLVMGetSuccessor(branch, i));
    }
  }
  return loops * passed.size() > max_loops_times_blocks;
}

// LLVM's C interface runs passes on whole modules, but they skip a function that is `optnone`.
void run_passes_except(const std::vector<Value>& skipped, LLVMModuleRef module,
                       LLVMTargetMachineRef cost_model, const std::string& passes) {
  for (Value function : skipped) add_attribute(function, "optnone");
  run_passes(module, cost_model, passes);
  for (Value function : skipped) remove_attribute(function, "optnone");
}

void optimize_kernels(LLVMModuleRef module, LLVMTargetMachineRef cost_model) {
  std::vector<Value> ordinary;
  std::vector<Value> huge;
  for (Value function : functions_of(module)) {
    if (is_kernel(function)) (has_too_many_loops(function) ? huge : ordinary).push_back(function);
  }
  // The last passes shape addresses as a base plus a constant, which instcombine would undo.
  run_passes_except(huge, module, cost_model,
                    "default<O2>,function(scalarizer,instcombine<no-verify-fixpoint>,"
                    "separate-const-offset-from-gep,slsr,early-cse,loop-mssa(licm),"
                    "loop(loop-reduce),early-cse,simplifycfg,lower-switch,adce),globaldce");
  if (huge.empty()) return;
  run_passes_except(ordinary, module, cost_model,
                    "function(sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,"
                    "scalarizer,lower-switch,adce)");
}

// Lanes meet again only where all their paths do, which a `break` that none takes would put off
// until after its loop. Nested ifs and loops with one exit each bring them together at once.
void structure_cross_lane_kernels(LLVMModuleRef module, LLVMTargetMachineRef cost_model) {
  const auto crosses_lanes = [](Value instruction) {
    return callee_of(instruction) && is_cross_lane(callee_of(instruction));
  };
  std::vector<Value> others;
  for (Value function : functions_of(module)) {
    if (is_kernel(function) && std::ranges::none_of(instructions_of(function), crosses_lanes)) {
      others.push_back(function);
    }
  }
  run_passes_except(others, module, cost_model,
                    "function(mergereturn,fix-irreducible,unify-loop-exits,structurizecfg)");
}

}  // namespace

void optimize(LLVMModuleRef module, const std::function<void()>& link_libraries) {
  LLVMTargetMachineRef cost_model = make_cost_model(module);
  const auto link = [&] {
    link_libraries();
    prepare_functions(module);
  };
  link();
  for (Value function : functions_of(module)) {
    if (has_too_many_loops(function)) share_variable_slots(function);
  }
  run_passes(module, cost_model, "function(sroa)");
  for (Value function : functions_of(module)) harden(function);
  inline_calls(module, cost_model);

  LLVMBuilderRef builder = LLVMCreateBuilder();
  for (Value function : functions_of(module)) {
    if (!is_kernel(function)) continue;
    relax_divisions(function);
    lower_operations(function);
    lower_printf(function, builder);
    copy_struct_parameters(function, builder);
  }
  LLVMDisposeBuilder(builder);
  if (lacks_builtins(module)) {
    link();
    inline_calls(module, cost_model);
  }
  optimize_kernels(module, cost_model);

  for (Value function : functions_of(module)) lower_wide_arithmetic(function);
  if (lacks_builtins(module)) {
    link();
    inline_calls(module, cost_model);
    // Not instcombine, which would put the halves together again.
    run_passes(module, cost_model, "function(instsimplify,early-cse,lower-switch,adce)");
  }
  structure_cross_lane_kernels(module, cost_model);
  LLVMDisposeTargetMachine(cost_model);
}

}  // namespace heddle::translator
