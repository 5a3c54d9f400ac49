#include "compiler/translator/cuda_kernels.h"

#include <fmt/format.h>
#include <llvm-c/DebugInfo.h>

#include <algorithm>
#include <functional>
#include <map>
#include <regex>

#include "compiler/translator/calls.h"
#include "compiler/translator/cuda.h"
#include "compiler/translator/signature.h"

namespace heddle::translator {
namespace {

// The C interface has no names for these operands of debugging information.
constexpr size_t subprogram_type = 4;
constexpr size_t types_within = 3;  // A function's result and parameters, or the type beneath.

std::string name_of_type(Value type) {
  size_t length = 0;
  const char* name = LLVMDITypeGetName(LLVMValueAsMetadata(type), &length);
  return {name, length};
}

// OpenCL's name for the numbers that a type is or points to, or "" if they are no numbers.
std::string opencl_spelling(Value type) {
  static const std::regex vector("(u?)(char|short|int|long|float|double)(?:long)?[1-4]");
  for (; type; type = operands_of(type)[types_within]) {
    std::string name = name_of_type(type);
    std::smatch match;
    if (name == "__half" || name == "__half2") return "half";
    if (std::regex_match(name, match, vector)) return match.str(1) + match.str(2);
    const auto kind = LLVMGetMetadataKind(LLVMValueAsMetadata(type));
    if (kind == LLVMDISubroutineTypeMetadataKind) break;
    if (kind != LLVMDIBasicTypeMetadataKind) continue;
    if (name == "float" || name == "double") return name;
    static const std::map<uint64_t, std::string> integers{
        {8, "char"}, {16, "short"}, {32, "int"}, {64, "long"}};
    const auto integer = integers.find(LLVMDITypeGetSizeInBits(LLVMValueAsMetadata(type)));
    if (integer == integers.end()) return name;
    return (name.starts_with("unsigned") || name == "bool" ? "u" : "") + integer->second;
  }
  return "";
}

void describe_parameters(Value kernel) {
  std::vector<Value> types;
  if (LLVMMetadataRef subprogram = LLVMGetSubprogram(kernel)) {
    Value node = LLVMMetadataAsValue(LLVMGetGlobalContext(), subprogram);
    types = operands_of(operands_of(operands_of(node)[subprogram_type])[types_within]);
  }
  types.resize(LLVMCountParams(kernel) + 1);
  std::vector<SourceParameter> parameters;
  for (unsigned i = 0; i < LLVMCountParams(kernel); ++i) {
    Value parameter = LLVMGetParam(kernel, i);
    const bool is_buffer = is_pointer(parameter) &&
                           !LLVMGetEnumAttributeAtIndex(kernel, i + 1, attribute_kind("byval"));
    parameters.push_back({std::string(name_of(parameter)),
                          opencl_spelling(types[i + 1]) + (is_buffer ? "*" : ""),
                          static_cast<unsigned>(is_buffer ? Space::global : Space::private_)});
  }
  set_source_parameters(kernel, parameters);
}

// With its parameters' types, but not what makes a static kernel's name unique in a program.
std::string full_name(Value kernel) {
  static const std::regex suffix("__(static|intern)__[0-9a-f]+$");
  static const std::regex noise(R"(^void |\(anonymous namespace\)::)");
  return std::regex_replace(demangled(std::regex_replace(std::string(name_of(kernel)), suffix, "")),
                            noise, "");
}

std::string without_parameters(const std::string& name) {
  if (!name.ends_with(')')) return name;
  size_t end = name.size();
  int depth = 0;
  do {
    --end;
    depth += name[end] == ')' ? 1 : name[end] == '(' ? -1 : 0;
  } while (depth != 0);
  return name.substr(0, end);
}

}  // namespace

void describe_cuda_kernels(LLVMModuleRef module) {
  std::vector<Value> annotations(LLVMGetNamedMetadataNumOperands(module, "nvvm.annotations"));
  LLVMGetNamedMetadataOperands(module, "nvvm.annotations", annotations.data());
  for (Value annotation : annotations) {
    const std::vector<Value> parts = operands_of(annotation);
    if (parts[0] && string_of(parts[1]) == "kernel")
      LLVMSetFunctionCallConv(parts[0], LLVMSPIRKERNELCallConv);
  }
  std::vector<Value> kernels = functions_of(module);
  std::erase_if(kernels, std::not_fn(is_kernel));
  std::map<std::string, int> namesakes;
  for (Value kernel : kernels) ++namesakes[without_parameters(full_name(kernel))];
  std::map<std::string, int> taken;
  for (Value kernel : kernels) {
    std::string name = full_name(kernel);
    if (namesakes[without_parameters(name)] == 1) name = without_parameters(name);
    if (const int count = ++taken[name]; count > 1) name += fmt::format("#{}", count);
    add_mark(kernel, source_name_mark, name);
    describe_parameters(kernel);
    const std::string symbol = identifier(name_of(kernel));
    LLVMSetValueName2(kernel, symbol.data(), symbol.size());
  }
}

}  // namespace heddle::translator
