// Gives each variable that a kernel uses its place: fixed, or in a recursive function's frame.
#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "compiler/finalizer/builder.h"
#include "compiler/finalizer/program_layout.h"
#include "compiler/hsail/module.h"
#include "isa/code_object.h"

namespace heddle::finalizer {

// Keeps a function's variables in memory, and a kernel's branches and order as they are written.
inline constexpr std::string_view unoptimised_pragma = "heddle.unoptimised";

// What all of a module's instructions together say about its variables.
struct MemoryUse {
  explicit MemoryUse(const hsail::Module& module);

  // Of an arg, spill or private variable.
  [[nodiscard]] bool fits_registers(uint32_t variable) const { return in_registers[variable]; }

  // Whether a variable's address is taken or computed, which keeps it out of registers.
  std::vector<bool> addressed;
  std::vector<bool> mentioned;
  std::vector<bool> in_registers;
  // The arguments of the pragma that describes each one, or null.
  std::vector<const std::vector<hsail::Directive::Argument>*> descriptions;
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
    Words registers{};            // If not empty, the variable lives in these instead.
    Operand frame{};              // If there is one, `offset` counts from this private address.
    uint16_t object = no_object;  // In Kernel::objects.
  };
  struct Range {
    uint32_t start = 0;
    uint32_t end = 0;
  };
  struct Frame {
    uint32_t bytes = 0;
    uint32_t alignment = 4;
  };

  static constexpr uint32_t group_atomic_locks = 8;

  // Fills in the kernel's data and its segments' sizes as variables are first used.
  Storage(const hsail::Module& module, const MemoryUse& use, Builder& builder, Kernel& kernel)
      : module_(module), use_(use), builder_(builder), kernel_(kernel) {}
  // For a subroutine, which has registers of its own and shares all memory.
  Storage(Storage& outer, Builder& builder)
      : Storage(outer.module_, outer.use_, builder, outer.kernel_) {
    outer_ = &outer;
  }

  const Place& place_of(uint32_t variable);
  // A body's group and private variables lie in the order of their declarations, used or not.
  void declare(uint32_t variable);
  // A called function works directly on its caller's argument.
  void bind(uint32_t formal, uint32_t actual);
  // Gives a function's arguments or results new variables, and returns those in a row.
  Words give_registers(const std::vector<uint32_t>& formals);
  // Places those of a function's own variables that need private memory.
  Frame place_in_frame(const hsail::Function& function, Operand frame);
  void set_stack_bytes(uint32_t bytes) { stack_bytes_ = bytes; }
  Range reserve_stack();
  // The address of the words that 64-bit atomics lock. The driver has those for global memory.
  Operand atomic_locks(Segment segment);
  // A kernel that has any in group memory must start with this.
  void clear_group_locks();
  // The address from which a global or readonly variable's offset counts.
  Operand origin_of(uint32_t variable);

  // The object that a load of this kernarg offset gives a pointer to, if any.
  uint16_t object_of_argument(uint32_t offset);

 private:
  uint16_t add_object(MemoryObject object);
  uint16_t describe(uint32_t index, uint32_t offset);
  Place in_registers(uint32_t index);
  Place allocate(uint32_t index);
  uint32_t reserve(uint32_t& used, uint32_t limit, const hsail::Variable& variable) const;

  const hsail::Module& module_;
  const MemoryUse& use_;
  Builder& builder_;
  Kernel& kernel_;
  std::optional<uint32_t> group_locks_;
  Storage* outer_ = nullptr;
  uint32_t stack_bytes_ = 4096;
  std::unordered_map<uint32_t, Place> places_;
};

}  // namespace heddle::finalizer
