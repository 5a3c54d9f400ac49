#include "compiler/translator/optimize.h"

#include <llvm-c/DebugInfo.h>
#include <llvm-c/Support.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>

#include <algorithm>
#include <array>
#include <unordered_set>

#include "compiler/translator/calls.h"
#include "compiler/translator/cuda.h"
#include "compiler/translator/harden.h"
#include "compiler/translator/lowering.h"
#include "compiler/translator/origins.h"
#include "compiler/translator/printf.h"
#include "compiler/translator/signature.h"
#include "compiler/translator/unset_arrays.h"
#include "compiler/translator/variable_slots.h"
#include "support/error.h"

namespace heddle::translator {
namespace {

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
  // A pipeline that has an unroller of its own goes without that of -O2.
  LLVMPassBuilderOptionsSetLoopUnrolling(options,
                                         passes.find("loop-unroll") == std::string::npos ? 1 : 0);
  LLVMErrorRef error = LLVMRunPasses(module, passes.c_str(), cost_model, options);
  LLVMDisposePassBuilderOptions(options);
  if (error) fail(Status::failure, "LLVM refused its passes: {}", LLVMGetErrorMessage(error));
}

bool returns_value(Value function) {
  return LLVMGetTypeKind(LLVMGetReturnType(LLVMGlobalGetValueType(function))) != LLVMVoidTypeKind;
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
  plan_calls(module);
  for (Value function : functions) {
    allow_unset_arguments(function);
    if (synchronizes && !LLVMIsDeclaration(function)) forget_restrict(function);
  }
}

void inline_calls(LLVMModuleRef module, LLVMTargetMachineRef cost_model) {
  for (Value function : functions_of(module)) {
    if (is_hsail(function) && returns_value(function) &&
        !name_of(function).starts_with("hsail atomic") && name_of(function) != "hsail clock_u64")
      mark_as_pure(function);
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
    if (kernarg.kind != "bytes" || !kernarg.parameter) continue;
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

// A call passes a struct's address, and the function makes the copy.
void copy_struct_arguments(Value function, LLVMBuilderRef builder) {
  LLVMPositionBuilderBefore(builder, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)));
  LLVMSetCurrentDebugLocation2(builder, nullptr);
  const unsigned by_value = attribute_kind("byval");
  for (unsigned i = 1; i <= LLVMCountParams(function); ++i) {
    LLVMAttributeRef attribute = LLVMGetEnumAttributeAtIndex(function, i, by_value);
    if (!attribute) continue;
    Type type = LLVMGetTypeAttributeValue(attribute);
    const auto alignment = static_cast<unsigned>(LLVMGetEnumAttributeValue(
        LLVMGetEnumAttributeAtIndex(function, i, attribute_kind("align"))));
    Value original = LLVMGetParam(function, i - 1);
    Value copy = LLVMBuildAlloca(builder, type, "");
    LLVMSetAlignment(copy, alignment);
    LLVMReplaceAllUsesWith(original, copy);
    const uint64_t bytes =
        LLVMABISizeOfType(LLVMGetModuleDataLayout(LLVMGetGlobalParent(function)), type);
    LLVMBuildMemCpy(builder, copy, alignment, original, alignment,
                    LLVMConstInt(LLVMInt32Type(), bytes, 0));
    LLVMRemoveEnumAttributeAtIndex(function, i, by_value);
    for (Value call : users_of(function)) {
      if (callee_of(call) == function) LLVMRemoveCallSiteEnumAttribute(call, i, by_value);
    }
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

std::vector<Value> bodies_of(LLVMModuleRef module) {
  std::vector<Value> functions = functions_of(module);
  std::erase_if(functions, LLVMIsDeclaration);
  return functions;
}

// LLVM's C interface runs passes on whole modules, but they skip a function that is `optnone`.
void run_passes_on(const std::function<bool(Value)>& chosen, LLVMModuleRef module,
                   LLVMTargetMachineRef cost_model, const std::string& passes) {
  const std::vector<Value> functions = bodies_of(module);
  if (std::ranges::none_of(functions, chosen)) return;
  for (Value function : functions) {
    if (!chosen(function)) add_attribute(function, "optnone");
  }
  run_passes(module, cost_model, passes);
  for (Value function : bodies_of(module)) remove_attribute(function, "optnone");
}

bool is_optimised(Value function) { return !is_unoptimised(function); }

void optimize_functions(LLVMModuleRef module, LLVMTargetMachineRef cost_model,
                        const std::set<std::string>& rolled) {
  std::unordered_set<Value> huge;
  for (Value function : bodies_of(module)) {
    if (is_optimised(function) && has_too_many_loops(function)) huge.insert(function);
  }
  // The last passes shape addresses as a base plus a constant, which instcombine would undo.
  const std::string thorough =
      "default<O2>,function(scalarizer,instcombine<no-verify-fixpoint>,"
      "separate-const-offset-from-gep,slsr,early-cse,loop-mssa(licm),"
      "loop(loop-reduce),early-cse,simplifycfg,lower-switch,adce),globaldce";
  for (const bool is_rolled : {false, true}) {
    run_passes_on(
        [&](Value f) {
          return is_optimised(f) && !huge.contains(f) &&
                 rolled.contains(std::string(name_of(f))) == is_rolled;
        },
        module, cost_model,
        (is_rolled ? "default<O2>,function(loop-unroll<O2;no-partial;no-runtime>)," : "") +
            thorough);
  }
  run_passes_on([&](Value f) { return huge.contains(f); }, module, cost_model,
                "function(sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,"
                "scalarizer,lower-switch,adce)");
  run_passes_on(is_unoptimised, module, cost_model,
                "function(lower-expect,lower-constant-intrinsics,lower-switch)");
}

// Once accesses have their own address spaces, LLVM knows what cannot overlap, as in OpenCL C 1.2.
// Origins later sees to those that are left.
void resolve_generic_pointers(LLVMModuleRef module, LLVMTargetMachineRef cost_model) {
  for (Value function : bodies_of(module)) lower_builtin_variables(function);
  run_passes_on(is_optimised, module, cost_model, "function(sroa,instsimplify)");
  for (Value function : bodies_of(module)) {
    harden(function);
    if (is_kernel(function)) mark_parameters_as_global(function);
  }
  run_passes_on(is_optimised, module, cost_model, "function(infer-address-spaces)");
}

// Lanes meet again only where all their paths do, which a `break` that none takes would put off
// until after its loop. Nested ifs and loops with one exit each bring them together at once.
void structure_cross_lane_kernels(LLVMModuleRef module, LLVMTargetMachineRef cost_model) {
  const auto crosses_lanes = [](Value instruction) {
    return callee_of(instruction) && is_cross_lane(callee_of(instruction));
  };
  run_passes_on([&](Value f) { return std::ranges::any_of(instructions_of(f), crosses_lanes); },
                module, cost_model,
                "function(mergereturn,fix-irreducible,unify-loop-exits,structurizecfg)");
}

}  // namespace

void optimize(LLVMModuleRef module, const std::function<void()>& link_libraries,
              const std::set<std::string>& rolled) {
  LLVMTargetMachineRef cost_model = make_cost_model(module);
  const auto link = [&] {
    link_libraries();
    prepare_functions(module);
  };
  for (Value function : bodies_of(module)) {
    choose_native_functions(function);
    if (is_optimised(function)) mark_unset_arrays(function);
  }
  link();
  for (Value function : bodies_of(module)) {
    if (has_too_many_loops(function)) share_variable_slots(function);
  }
  run_passes_on(is_optimised, module, cost_model, "function(sroa)");
  for (Value function : functions_of(module)) harden(function);
  inline_calls(module, cost_model);
  if (has_generic_pointers(module)) resolve_generic_pointers(module, cost_model);

  LLVMBuilderRef builder = LLVMCreateBuilder();
  for (Value function : bodies_of(module)) {
    relax_divisions(function);
    choose_native_divisions(function);
    lower_operations(function);
    lower_printf(function, builder);
    (is_kernel(function) ? copy_struct_parameters : copy_struct_arguments)(function, builder);
  }
  LLVMDisposeBuilder(builder);
  if (lacks_builtins(module)) link();
  inline_calls(module, cost_model);
  optimize_functions(module, cost_model, rolled);

  for (Value function : functions_of(module)) lower_wide_arithmetic(function);
  if (lacks_builtins(module)) {
    link();
    inline_calls(module, cost_model);
    // Not instcombine, which would put the halves together again.
    run_passes_on(is_optimised, module, cost_model,
                  "function(instsimplify,early-cse,lower-switch,adce)");
  }
  for (Value function : bodies_of(module)) read_unset_arrays(function);
  structure_cross_lane_kernels(module, cost_model);
  LLVMDisposeTargetMachine(cost_model);
}

}  // namespace heddle::translator
