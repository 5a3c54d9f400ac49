#include "compiler/translator/indirect_calls.h"

#include <algorithm>
#include <map>

#include "compiler/translator/rewriter.h"

namespace heddle::translator {
namespace {

struct Candidate {
  Value function;
  Value number;
};

std::vector<Candidate> number_functions(LLVMModuleRef module) {
  std::vector<Candidate> candidates;
  uint64_t next = 0;
  for (Value function : functions_of(module)) {
    std::vector<Value> direct = users_of(function);
    const size_t uses = direct.size();
    std::erase_if(direct, [&](Value user) { return callee_of(user) != function; });
    if (direct.size() == uses || is_kernel(function)) continue;
    // Even, since an odd pointer to a member function is a place in a table of virtual ones.
    Value number =
        LLVMConstIntToPtr(LLVMConstInt(LLVMInt64Type(), next += 2, 0), LLVMTypeOf(function));
    LLVMReplaceAllUsesWith(function, number);
    for (Value call : direct) LLVMSetOperand(call, LLVMGetNumArgOperands(call), function);
    if (!LLVMIsDeclaration(function)) candidates.push_back({function, number});
  }
  return candidates;
}

// Its last parameter is the pointer.
Value make_dispatcher(Value call, const std::vector<Candidate>& candidates, LLVMModuleRef module) {
  Type called = LLVMGetCalledFunctionType(call);
  const unsigned count = LLVMCountParamTypes(called);
  std::vector<Type> types(count + 1, LLVMTypeOf(LLVMGetCalledValue(call)));
  LLVMGetParamTypes(called, types.data());
  Type result = LLVMGetReturnType(called);
  Value dispatcher =
      LLVMAddFunction(module, "indirect", LLVMFunctionType(result, types.data(), count + 1, 0));
  LLVMSetLinkage(dispatcher, LLVMInternalLinkage);
  add_attribute(dispatcher, "convergent");
  std::vector<Value> arguments(count + 1);
  LLVMGetParams(dispatcher, arguments.data());

  LLVMBuilderRef b = LLVMCreateBuilder();
  const auto give = [&](Value value) {
    result == LLVMVoidType() ? LLVMBuildRetVoid(b) : LLVMBuildRet(b, value);
  };
  LLVMPositionBuilderAtEnd(b, LLVMAppendBasicBlock(dispatcher, ""));
  for (const auto& [function, number] : candidates) {
    if (LLVMGlobalGetValueType(function) != called) continue;
    LLVMBasicBlockRef chosen = LLVMAppendBasicBlock(dispatcher, "");
    LLVMBasicBlockRef other = LLVMAppendBasicBlock(dispatcher, "");
    LLVMBuildCondBr(b, LLVMBuildICmp(b, LLVMIntEQ, arguments.back(), number, ""), chosen, other);
    LLVMPositionBuilderAtEnd(b, chosen);
    give(LLVMBuildCall2(b, called, function, arguments.data(), count, ""));
    LLVMPositionBuilderAtEnd(b, other);
  }
  build_call(b, "llvm.debugtrap", LLVMVoidType(), {});
  give(result == LLVMVoidType() ? nullptr : LLVMConstNull(result));
  LLVMDisposeBuilder(b);
  return dispatcher;
}

}  // namespace

void lower_indirect_calls(LLVMModuleRef module) {
  const std::vector<Candidate> candidates = number_functions(module);
  std::map<Type, Value> dispatchers;
  for (Value function : functions_of(module)) {
    for (Value call : instructions_of(function)) {
      if (!LLVMIsACallInst(call) || callee_of(call)) continue;
      if (LLVMIsAInlineAsm(LLVMGetCalledValue(call))) {
        unsupported(
            call,
            "inline PTX or other assembly; write it in the source's language, with an intrinsic "
            "such as __shfl_sync, __popc or clock64, or as a plugin's instruction");
      }
      Value& dispatcher = dispatchers[LLVMGetCalledFunctionType(call)];
      if (!dispatcher) dispatcher = make_dispatcher(call, candidates, module);
      std::vector<Value> arguments(LLVMGetNumArgOperands(call) + 1);
      for (size_t i = 0; i < arguments.size(); ++i)
        arguments[i] = operand(call, static_cast<int>(i));
      Rewriter b(call);
      b.replace(build_call(b, std::string(name_of(dispatcher)), LLVMTypeOf(call), arguments));
    }
  }
}

}  // namespace heddle::translator
