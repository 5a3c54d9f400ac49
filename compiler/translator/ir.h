// Conveniences over LLVM's C interface, whose headers compile far faster than the C++ ones.
#pragma once

#include <llvm-c/Core.h>
#include <llvm-c/Target.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace heddle::translator {

using Value = LLVMValueRef;
using Type = LLVMTypeRef;

// The address spaces of the target nvptx--. In a language with generic pointers those have space 0
// too, and Origins says where each leads. `flat` is for one that can lead to several.
enum class Space : uint8_t {
  private_ = 0,
  global = 1,
  local = 3,
  constant = 4,
  kernarg = 101,
  flat = 102
};

// A call to a function whose name starts like this is one instruction; see firmware/builtins.
inline constexpr std::string_view hsail_prefix = "hsail ";

inline constexpr auto whole_function = static_cast<LLVMAttributeIndex>(LLVMAttributeFunctionIndex);

struct Location {
  std::string_view file;
  unsigned line = 0;  // 0 where unknown.
  unsigned column = 0;
};

std::string_view name_of(Value value);
Value operand(Value user, int index);
Space space_of(Value pointer);
Type element_type(Type aggregate, unsigned index);
std::vector<Value> functions_of(LLVMModuleRef module);
std::vector<Value> variables_of(LLVMModuleRef module);
std::vector<Value> instructions_of(Value function);
std::vector<Value> users_of(Value value);
// The function that an instruction calls; null if it is no direct call.
Value callee_of(Value instruction);
// Whether the instruction calls a function whose name starts like this.
bool calls(Value instruction, std::string_view prefix);
// "llvm.sadd.sat.v4i32" is "sadd.sat".
std::string_view intrinsic_name(Value function);
// Whether it is an integer of more than 64 bits, or a vector of such.
bool is_wide(Value value);
// 16, 32 or 64 for half, float or double, and 0 for any other type.
int float_bits(Type type);
// The operands of a function's metadata of this kind; none if it has none.
std::vector<Value> metadata_of(Value function, std::string_view kind);
std::vector<Value> operands_of(Value metadata);  // Some may be null.
std::string_view string_of(Value metadata);
unsigned attribute_kind(std::string_view name);
// Gives a function one of LLVM's own attributes.
void add_attribute(Value function, std::string_view name, uint64_t value = 0);
void remove_attribute(Value function, std::string_view name);  // From its calls too.
bool has_attribute(Value function, std::string_view name);
// Whether it has an attribute of Heddle's.
bool has_mark(Value function, std::string_view name);
std::string_view mark_of(Value function, std::string_view name);  // Its text, or "".
void add_mark(Value function, std::string_view name, std::string_view text = "");
bool is_kernel(Value function);

// Of an instruction or a function. An instruction with no line of its own takes its function's,
// and one from a library's header the line of its call.
Location location_of(Value value);
[[noreturn]] void refuse(Value where, std::string_view problem);
[[noreturn]] void unsupported(Value where, std::string_view feature);

inline bool is_pointer(Value value) {
  return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind;
}

}  // namespace heddle::translator
