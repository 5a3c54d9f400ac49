#include "compiler/translator/rewriter.h"

#include <llvm-c/DebugInfo.h>

#include <algorithm>

namespace heddle::translator {
namespace {

LLVMModuleRef module_of(LLVMBuilderRef builder) {
  return LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder)));
}

}  // namespace

Rewriter::Rewriter(Value instruction) : instruction_(instruction) {
  LLVMPositionBuilderBefore(builder_, instruction);
  LLVMSetCurrentDebugLocation2(builder_, LLVMInstructionGetDebugLoc(instruction));
}

LLVMModuleRef Rewriter::module() const { return module_of(builder_); }

void Rewriter::replace(Value result) {
  if (result) LLVMReplaceAllUsesWith(instruction_, result);
  LLVMInstructionEraseFromParent(instruction_);
}

Value build_call(LLVMBuilderRef builder, const std::string& name, Type result,
                 std::vector<Value> arguments) {
  const auto count = static_cast<unsigned>(arguments.size());
  std::vector<Type> types(count);
  std::ranges::transform(arguments, types.begin(), LLVMTypeOf);
  Type type = LLVMFunctionType(result, types.data(), count, 0);
  Value function = LLVMGetNamedFunction(module_of(builder), name.c_str());
  if (!function) function = LLVMAddFunction(module_of(builder), name.c_str(), type);
  return LLVMBuildCall2(builder, type, function, arguments.data(), count, "");
}

}  // namespace heddle::translator
