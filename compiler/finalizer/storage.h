// Gives each variable that a kernel uses its place. Calls cannot recurse, so every place is fixed.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "compiler/finalizer/builder.h"
#include "compiler/finalizer/program_layout.h"
#include "compiler/hsail/module.h"
#include "isa/code_object.h"

namespace heddle::finalizer {

// What all of a module's instructions together say about its variables.
struct MemoryUse {
  explicit MemoryUse(const hsail::Module& module);

  // Whether a variable's address is taken or computed, which keeps it out of registers.
  std::vector<bool> addressed;
  std::vector<bool> mentioned;
  // Whether a flat address can point into these segments.
  bool flat_group = false;
  bool flat_private = false;
  // What an access without align(n) may assume. HSAIL says 1, and a disassembler leaves align(1)
  // out, but people leave it out of aligned accesses. Only compilers align their kernarg loads.
  uint32_t default_alignment = 4;
  ProgramLayout program;
};

class Storage {
 public:
  struct Place {
    // Within its segment, or for global and readonly, the kernel's data or the program's.
    uint32_t offset = 0;
    Words registers;  // If not empty, the variable lives in these instead.
  };

  // Fills in the kernel's data and its segments' sizes as variables are first used.
  Storage(const hsail::Module& module, const MemoryUse& use, Builder& builder, Kernel& kernel)
      : module_(module), use_(use), builder_(builder), kernel_(kernel) {}

  const Place& place_of(uint32_t variable);
  // A body's group and private variables lie in the order of their declarations, used or not.
  void declare(uint32_t variable);
  // A called function works directly on its caller's argument.
  void bind(uint32_t formal, uint32_t actual);
  // The address from which a global or readonly variable's offset counts.
  Operand origin_of(uint32_t variable);

 private:
  [[nodiscard]] bool fits_registers(uint32_t index) const;
  Place allocate(uint32_t index);
  uint32_t reserve(uint32_t& used, uint32_t limit, const hsail::Variable& variable) const;

  const hsail::Module& module_;
  const MemoryUse& use_;
  Builder& builder_;
  Kernel& kernel_;
  std::unordered_map<uint32_t, Place> places_;
};

}  // namespace heddle::finalizer
