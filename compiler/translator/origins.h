// Finds which memory each generic pointer can lead to, so that most accesses need no test of their
// address at run time.
#pragma once

#include <unordered_map>

#include "compiler/translator/ir.h"

namespace heddle::translator {

// In CUDA and OpenCL C 2.0, a pointer of address space 0 may lead anywhere.
void allow_generic_pointers(LLVMModuleRef module);
bool has_generic_pointers(LLVMModuleRef module);

// Casts a kernel's generic parameters to global memory and back, which tells LLVM where they lead.
void mark_parameters_as_global(Value kernel);

class Origins {
 public:
  explicit Origins(LLVMModuleRef module);

  // Such a pointer holds a flat address.
  [[nodiscard]] bool is_generic(Value pointer) const {
    return enabled_ && is_pointer(pointer) && space_of(pointer) == Space::private_;
  }
  // `function` is the one that uses it.
  [[nodiscard]] Space target_of(Value pointer, Value function) const;

 private:
  using Targets = unsigned;  // A bit for each of global, group and private memory.

  [[nodiscard]] Targets targets_of(Value pointer, Value function) const;
  void follow(Value instruction, Value function);
  void follow_constant(Value constant, Value function);
  void add(std::unordered_map<Value, Targets>& known, Value key, Targets more);

  bool enabled_;
  bool changed_ = true;
  std::unordered_map<Value, Targets> pointers_;  // For a function, those that it returns.
  // By function: of the pointers that it puts in memory or in an integer, and of those that it may
  // find there.
  std::unordered_map<Value, Targets> given_away_;
  std::unordered_map<Value, Targets> found_;
};

}  // namespace heddle::translator
