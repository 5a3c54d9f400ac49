#pragma once

#include "compiler/translator/ir.h"

namespace heddle::translator {

// Builds what is to stand in the place of one instruction, on its source line.
class Rewriter {
 public:
  explicit Rewriter(Value instruction);
  Rewriter(const Rewriter&) = delete;
  Rewriter& operator=(const Rewriter&) = delete;
  ~Rewriter() { LLVMDisposeBuilder(builder_); }

  operator LLVMBuilderRef() const { return builder_; }  // NOLINT(google-explicit-constructor)
  [[nodiscard]] LLVMModuleRef module() const;

  // Erases the instruction. `result` is null if it had none.
  void replace(Value result);

 private:
  Value instruction_;
  LLVMBuilderRef builder_ = LLVMCreateBuilder();
};

// Calls a function by its name. One that the module lacks is declared, for a library to define.
Value build_call(LLVMBuilderRef builder, const std::string& name, Type result,
                 std::vector<Value> arguments);

}  // namespace heddle::translator
