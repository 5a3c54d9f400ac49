#include "compiler/translator/ir.h"

#include <llvm-c/DebugInfo.h>

#include "compiler/frontend/library_folder.h"
#include "support/error.h"

namespace heddle::translator {

std::string_view name_of(Value value) {
  size_t length = 0;
  const char* name = LLVMGetValueName2(value, &length);
  return {name, length};
}

Value operand(Value user, int index) { return LLVMGetOperand(user, static_cast<unsigned>(index)); }

Space space_of(Value pointer) {
  return static_cast<Space>(LLVMGetPointerAddressSpace(LLVMTypeOf(pointer)));
}

Type element_type(Type aggregate, unsigned index) {
  return LLVMGetTypeKind(aggregate) == LLVMStructTypeKind
             ? LLVMStructGetTypeAtIndex(aggregate, index)
             : LLVMGetElementType(aggregate);
}

std::vector<Value> functions_of(LLVMModuleRef module) {
  std::vector<Value> functions;
  for (Value f = LLVMGetFirstFunction(module); f; f = LLVMGetNextFunction(f)) {
    functions.push_back(f);
  }
  return functions;
}

std::vector<Value> variables_of(LLVMModuleRef module) {
  std::vector<Value> variables;
  for (Value v = LLVMGetFirstGlobal(module); v; v = LLVMGetNextGlobal(v)) variables.push_back(v);
  return variables;
}

std::vector<Value> instructions_of(Value function) {
  std::vector<Value> instructions;
  for (auto* block = LLVMGetFirstBasicBlock(function); block;
       block = LLVMGetNextBasicBlock(block)) {
    for (Value i = LLVMGetFirstInstruction(block); i; i = LLVMGetNextInstruction(i)) {
      instructions.push_back(i);
    }
  }
  return instructions;
}

std::vector<Value> users_of(Value value) {
  std::vector<Value> users;
  for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use)) {
    users.push_back(LLVMGetUser(use));
  }
  return users;
}

Value callee_of(Value instruction) {
  return LLVMIsACallInst(instruction) ? LLVMIsAFunction(LLVMGetCalledValue(instruction)) : nullptr;
}

bool calls(Value instruction, std::string_view prefix) {
  Value callee = callee_of(instruction);
  return callee && name_of(callee).starts_with(prefix);
}

bool is_wide(Value value) {
  Type type = LLVMTypeOf(value);
  if (LLVMGetTypeKind(type) == LLVMVectorTypeKind) type = LLVMGetElementType(type);
  return LLVMGetTypeKind(type) == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) > 64;
}

int float_bits(Type type) {
  if (type == LLVMHalfType()) return 16;
  if (type == LLVMFloatType()) return 32;
  return type == LLVMDoubleType() ? 64 : 0;
}

std::string_view intrinsic_name(Value function) {
  const std::string_view name = name_of(function).substr(std::string_view("llvm.").size());
  const size_t digit = name.find_first_of("0123456789");
  return digit == std::string_view::npos ? name : name.substr(0, name.rfind('.', digit));
}

std::vector<Value> operands_of(Value metadata) {
  std::vector<Value> operands(LLVMGetMDNodeNumOperands(metadata));
  LLVMGetMDNodeOperands(metadata, operands.data());
  return operands;
}

std::vector<Value> metadata_of(Value function, std::string_view kind) {
  const unsigned wanted = LLVMGetMDKindID(kind.data(), static_cast<unsigned>(kind.size()));
  size_t count = 0;
  LLVMValueMetadataEntry* entries = LLVMGlobalCopyAllMetadata(function, &count);
  std::vector<Value> operands;
  for (unsigned i = 0; i < count; ++i) {
    if (LLVMValueMetadataEntriesGetKind(entries, i) != wanted) continue;
    operands = operands_of(LLVMMetadataAsValue(LLVMGetGlobalContext(),
                                               LLVMValueMetadataEntriesGetMetadata(entries, i)));
  }
  LLVMDisposeValueMetadataEntries(entries);
  return operands;
}

std::string_view string_of(Value metadata) {
  unsigned length = 0;
  const char* text = LLVMGetMDString(metadata, &length);
  return {text, length};
}

unsigned attribute_kind(std::string_view name) {
  return LLVMGetEnumAttributeKindForName(name.data(), name.size());
}

void add_attribute(Value function, std::string_view name, uint64_t value) {
  LLVMAddAttributeAtIndex(
      function, whole_function,
      LLVMCreateEnumAttribute(LLVMGetGlobalContext(), attribute_kind(name), value));
}

void remove_attribute(Value function, std::string_view name) {
  LLVMRemoveEnumAttributeAtIndex(function, whole_function, attribute_kind(name));
  for (Value call : users_of(function)) {
    if (callee_of(call) != function) continue;
    LLVMRemoveCallSiteEnumAttribute(call, whole_function, attribute_kind(name));
  }
}

bool has_attribute(Value function, std::string_view name) {
  return LLVMGetEnumAttributeAtIndex(function, whole_function, attribute_kind(name)) != nullptr;
}

bool has_mark(Value function, std::string_view name) {
  return LLVMGetStringAttributeAtIndex(function, whole_function, name.data(),
                                       static_cast<unsigned>(name.size())) != nullptr;
}

std::string_view mark_of(Value function, std::string_view name) {
  LLVMAttributeRef mark = LLVMGetStringAttributeAtIndex(function, whole_function, name.data(),
                                                        static_cast<unsigned>(name.size()));
  unsigned length = 0;
  const char* text = mark ? LLVMGetStringAttributeValue(mark, &length) : "";
  return {text, length};
}

void add_mark(Value function, std::string_view name, std::string_view text) {
  LLVMAddTargetDependentFunctionAttr(function, std::string(name).c_str(),
                                     std::string(text).c_str());
}

bool is_kernel(Value function) {
  return !LLVMIsDeclaration(function) &&
         LLVMGetFunctionCallConv(function) == LLVMSPIRKERNELCallConv;
}

Location location_of(Value value) {
  unsigned length = 0;
  if (!LLVMIsAInstruction(value)) {
    const char* file = LLVMGetDebugLocFilename(value, &length);
    return {{file, length}, LLVMGetDebugLocLine(value)};
  }
  Location location;
  for (LLVMMetadataRef at = LLVMInstructionGetDebugLoc(value); at;
       at = LLVMDILocationGetInlinedAt(at)) {
    const char* file =
        LLVMDIFileGetFilename(LLVMDIScopeGetFile(LLVMDILocationGetScope(at)), &length);
    location = {{file, length}, LLVMDILocationGetLine(at), LLVMDILocationGetColumn(at)};
    if (!location.file.starts_with(library_folder)) break;
  }
  if (location.line != 0) return location;
  return location_of(LLVMGetBasicBlockParent(LLVMGetInstructionParent(value)));
}

void refuse(Value where, std::string_view problem) {
  const Location location = location_of(where);
  fail(Status::bad_input, "{}:{}: error: {}", location.file, location.line, problem);
}

void unsupported(Value where, std::string_view feature) {
  refuse(where, fmt::format("Heddle does not support {}", feature));
}

}  // namespace heddle::translator
