#include "compiler/translator/descriptions.h"

#include <fmt/format.h>
#include <llvm-c/DebugInfo.h>

#include <algorithm>
#include <bit>

#include "compiler/translator/calls.h"
#include "compiler/translator/origins.h"
#include "compiler/translator/signature.h"

namespace heddle::translator {
namespace {

// DWARF's numbers.
enum DwarfTag : uint8_t {
  array_tag = 0x01,
  class_tag = 0x02,
  member_tag = 0x0D,
  pointer_tag = 0x0F,
  reference_tag = 0x10,
  struct_tag = 0x13,
  union_tag = 0x17,
  inheritance_tag = 0x1C,
  base_tag = 0x24,
  rvalue_reference_tag = 0x42,
};

// LLVM's C interface reaches most of a debugging node only by the places of its operands.
enum NodeOperand : uint8_t { variable_name_at = 1, type_name_at, type_at, elements_at };

Value part_of(Value node, size_t place) {
  const std::vector<Value> parts = operands_of(node);
  return place < parts.size() ? parts[place] : nullptr;
}

std::string_view text_at(Value node, size_t place) {
  return part_of(node, place) ? string_of(part_of(node, place)) : "";
}

// And the rest only in its printed form.
bool says(Value node, std::string_view words) {
  char* text = LLVMPrintValueToString(node);
  const bool found = std::string_view(text).find(words) != std::string_view::npos;
  LLVMDisposeMessage(text);
  return found;
}

std::string_view number_kind(Value type) {
  if (says(type, "DW_ATE_float")) return "float";
  if (says(type, "DW_ATE_boolean")) return "bool";
  return says(type, "DW_ATE_signed") ? "signed" : "unsigned";
}

std::string_view pointer_kind(Value type, bool is_generic) {
  if (says(type, "dwarfAddressSpace: 8")) return "group";
  if (says(type, "dwarfAddressSpace: 5") || says(type, "dwarfAddressSpace: 4")) return "global";
  return is_generic ? "flat" : "private";
}

std::string part_text(std::string_view name, size_t type, uint64_t first_bit = 0,
                      uint64_t bits = 0) {
  return fmt::format(", {}, {}, {}, {}", string_literal(name), type, first_bit, bits);
}

Value as_value(LLVMMetadataRef node) { return LLVMMetadataAsValue(LLVMGetGlobalContext(), node); }

// The scope that holds a block, or null for a function.
Value outer_scope(Value scope) {
  return LLVMGetMetadataKind(LLVMValueAsMetadata(scope)) == LLVMDISubprogramMetadataKind
             ? nullptr
             : part_of(scope, 1);
}

}  // namespace

Descriptions::Descriptions(LLVMModuleRef module) : module_(module) {
  const std::vector<Value> functions = functions_of(module);
  if (std::ranges::none_of(functions, is_unoptimised)) return;
  LLVMSetIsNewDbgInfoFormat(module, 0);  // Now declarations are calls.
  for (Value function : functions) read_variables(function);
  for (Value variable : variables_of(module)) read_global(variable);
}

void Descriptions::read_variables(Value function) {
  std::map<Value, unsigned> last_lines;  // Of each scope.
  std::vector<Value> records;
  for (Value instruction : instructions_of(function)) {
    if (calls(instruction, "llvm.dbg.")) records.push_back(instruction);
    for (auto* at = LLVMInstructionGetDebugLoc(instruction); at;
         at = LLVMDILocationGetInlinedAt(at)) {
      for (Value scope = as_value(LLVMDILocationGetScope(at)); scope; scope = outer_scope(scope))
        last_lines[scope] = std::max(last_lines[scope], LLVMDILocationGetLine(at));
    }
  }
  for (Value call : records) {
    if (calls(call, "llvm.dbg.declare") && is_unoptimised(function)) {
      Value place = part_of(operand(call, 0), 0);
      Value variable = operand(call, 1);
      LLVMMetadataRef node = LLVMValueAsMetadata(variable);
      const Location at = location_of(call);
      // That of an inlined library function has the place of its call.
      if (place && at.line == LLVMDILocationGetLine(LLVMInstructionGetDebugLoc(call))) {
        sources_[place] = {std::string(text_at(variable, variable_name_at)),
                           number_of(part_of(variable, type_at)), LLVMDIVariableGetLine(node),
                           last_lines[as_value(LLVMDIVariableGetScope(node))]};
      }
    }
    LLVMInstructionEraseFromParent(call);
  }
}

void Descriptions::read_global(Value variable) {
  const std::vector<Value> parts = metadata_of(variable, "dbg");
  if (parts.empty() || text_at(parts[0], variable_name_at).empty()) return;
  sources_[variable] = {std::string(text_at(parts[0], variable_name_at)),
                        number_of(part_of(parts[0], type_at)), 0, UINT32_MAX};
}

void Descriptions::add_type(size_t number, std::string_view kind, std::string_view name,
                            uint64_t bytes, const std::string& parts) {
  type_bytes_[number] = bytes;
  type_pragmas_ += fmt::format("pragma \"heddle.type\", {}, \"{}\", {}, {}{};\n", number, kind,
                               string_literal(name), bytes, parts);
}

size_t Descriptions::add_array(Value type, size_t element) {
  std::vector<Value> ranges = operands_of(part_of(type, elements_at));
  std::ranges::reverse(ranges);
  for (Value range : ranges) {
    Value count = part_of(range, 0);
    const uint64_t length =
        count && LLVMIsAConstantInt(count)
            ? static_cast<uint64_t>(std::max(LLVMConstIntGetSExtValue(count), 0LL))
            : 0;
    const bool is_vector = (LLVMDITypeGetFlags(LLVMValueAsMetadata(type)) & LLVMDIFlagVector) != 0;
    type_bytes_.emplace_back();
    add_type(type_bytes_.size() - 1, is_vector ? "vector" : "array", "",
             (is_vector ? std::bit_ceil(length) : length) * type_bytes_[element],
             part_text("", element, 0, length));
    element = type_bytes_.size() - 1;
  }
  return element;
}

size_t Descriptions::number_of(Value type) {
  if (const auto known = numbers_.find(type); known != numbers_.end()) return known->second;
  LLVMMetadataRef node = type ? LLVMValueAsMetadata(type) : nullptr;
  const uint16_t tag = type ? LLVMGetDINodeTag(node) : 0;
  const bool is_struct = tag == struct_tag || tag == class_tag || tag == union_tag;
  const bool is_pointer = tag == pointer_tag || tag == reference_tag || tag == rvalue_reference_tag;
  if (tag == array_tag) return numbers_[type] = add_array(type, number_of(part_of(type, type_at)));
  // A typedef, a qualifier or an enumeration.
  if (type && !is_struct && !is_pointer && part_of(type, type_at))
    return numbers_[type] = number_of(part_of(type, type_at));

  const size_t number = numbers_[type] = type_bytes_.size();
  const uint64_t bytes = type_bytes_.emplace_back(type ? LLVMDITypeGetSizeInBits(node) / 8 : 0);
  if (is_pointer) {
    add_type(number, pointer_kind(type, has_generic_pointers(module_)),
             tag == pointer_tag ? "*" : "&", LLVMPointerSize(LLVMGetModuleDataLayout(module_)),
             part_text("", number_of(part_of(type, type_at))));
  } else if (is_struct) {
    std::string members;
    Value list = part_of(type, elements_at);
    for (Value member : list ? operands_of(list) : std::vector<Value>{}) {
      LLVMMetadataRef its = LLVMValueAsMetadata(member);
      const uint16_t kind = LLVMGetDINodeTag(its);
      if (kind != member_tag && kind != inheritance_tag) continue;
      const LLVMDIFlags flags = LLVMDITypeGetFlags(its);
      if ((flags & LLVMDIFlagStaticMember) != 0) continue;
      members += part_text(text_at(member, type_name_at), number_of(part_of(member, type_at)),
                           LLVMDITypeGetOffsetInBits(its),
                           (flags & LLVMDIFlagBitField) != 0 ? LLVMDITypeGetSizeInBits(its) : 0);
    }
    add_type(number, "struct", text_at(type, type_name_at), bytes, members);
  } else {
    add_type(number, type ? number_kind(type) : "unsigned",
             type ? text_at(type, type_name_at) : "void", bytes, "");
  }
  return number;
}

std::string Descriptions::of(Value variable, Type type) const {
  while (LLVMGetTypeKind(type) == LLVMArrayTypeKind) type = LLVMGetElementType(type);
  const uint64_t element =
      std::max(LLVMABISizeOfType(LLVMGetModuleDataLayout(module_), type), 1ULL);
  if (const auto known = sources_.find(variable); known != sources_.end()) {
    const Source& source = known->second;
    return fmt::format("pragma \"heddle.variable\", {}, {}, {}, {}, {};\n",
                       string_literal(source.name), element, source.type, source.first_line,
                       source.last_line);
  }
  // clang calls a kernel's __local variable "kernel.name", and LLVM a copy of an alloca "name.i".
  std::string name =
      LLVMIsAAllocaInst(variable) ? std::string(name_of(variable)) : variable_name(variable);
  name = LLVMIsAAllocaInst(variable) ? name.substr(0, name.find('.'))
                                     : name.substr(name.rfind('.') + 1);
  return fmt::format("pragma \"heddle.variable\", {}, {};\n",
                     string_literal(name.empty() ? "a temporary" : name), element);
}

}  // namespace heddle::translator
