// Which of the functions that a kernel reaches are inlined, and which become subroutines.
#pragma once

#include <map>

#include "compiler/finalizer/storage.h"
#include "compiler/hsail/module.h"

namespace heddle::finalizer {

inline constexpr size_t max_call_depth = 256;

class CallPlan {
 public:
  CallPlan(const hsail::Module& module, const MemoryUse& use, const hsail::Function& kernel);

  [[nodiscard]] bool is_subroutine(const hsail::Function& function) const;
  // Whether it calls itself, directly or not.
  [[nodiscard]] bool is_recursive(const hsail::Function& function) const;

 private:
  struct Facts {
    std::vector<const hsail::Function*> callees{};  // One for each call.
    size_t calls = 0;
    size_t size = 0;  // Statements, with those of the callees that are inlined.
    // It recurses, or other lanes can tell when it runs, or one of its callees is like that. The
    // passes must then see it within the kernel.
    bool is_entangled = false;
    bool takes_memory = false;  // An argument does not fit registers.
    bool on_path = false;
  };

  void visit(const hsail::Function& function, size_t depth);

  const hsail::Module& module_;
  const MemoryUse& use_;
  std::map<const hsail::Function*, Facts> facts_;
  std::vector<const hsail::Function*> callees_first_;
};

}  // namespace heddle::finalizer
