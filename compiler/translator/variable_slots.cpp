#include "compiler/translator/variable_slots.h"

#include <algorithm>
#include <unordered_set>

namespace heddle::translator {
namespace {

using BasicBlock = LLVMBasicBlockRef;
using Blocks = std::unordered_set<BasicBlock>;

// The blocks in which a variable may hold a value: those from the start of its scope to a load or a
// store. None if it has no single such start, or if its address is used in any other way.
Blocks extent_of(Value variable) {
  Blocks extent;
  std::vector<BasicBlock> pending;
  for (Value user : users_of(variable)) {
    if (calls(user, "llvm.lifetime.start")) {
      if (!extent.empty()) return {};
      extent.insert(LLVMGetInstructionParent(user));
    } else if (LLVMIsALoadInst(user) || (LLVMIsAStoreInst(user) && operand(user, 0) != variable)) {
      pending.push_back(LLVMGetInstructionParent(user));
    } else if (!calls(user, "llvm.lifetime.end")) {
      return {};
    }
  }
  if (extent.empty()) return {};
  while (!pending.empty()) {
    BasicBlock block = pending.back();
    pending.pop_back();
    if (!extent.insert(block).second) continue;
    for (Value branch : users_of(LLVMBasicBlockAsValue(block))) {
      pending.push_back(LLVMGetInstructionParent(branch));
    }
  }
  return extent;
}

struct Slot {
  Value alloca;
  Blocks taken;
};

}  // namespace

void share_variable_slots(Value function) {
  std::vector<Value> variables = instructions_of(function);
  std::erase_if(variables, [](Value instruction) { return !LLVMIsAAllocaInst(instruction); });
  std::vector<Slot> slots;
  for (Value variable : variables) {
    Blocks extent = extent_of(variable);
    if (extent.empty()) continue;
    for (Value user : users_of(variable)) {
      if (calls(user, "llvm.lifetime.")) LLVMInstructionEraseFromParent(user);
    }
    const auto free = std::ranges::find_if(slots, [&](const Slot& slot) {
      return LLVMGetAllocatedType(slot.alloca) == LLVMGetAllocatedType(variable) &&
             LLVMGetAlignment(slot.alloca) == LLVMGetAlignment(variable) &&
             std::ranges::none_of(extent,
                                  [&](BasicBlock block) { return slot.taken.contains(block); });
    });
    if (free == slots.end()) {
      slots.push_back({variable, std::move(extent)});
      continue;
    }
    free->taken.merge(extent);
    LLVMReplaceAllUsesWith(variable, free->alloca);
    LLVMInstructionEraseFromParent(variable);
  }
}

}  // namespace heddle::translator
