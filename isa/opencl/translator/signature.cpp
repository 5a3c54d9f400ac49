#include "isa/opencl/translator/signature.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>

namespace heddle::translator {
namespace {

// clang spells a type like "uint*" or "float __attribute__((ext_vector_type(4)))".
void describe_pointee(std::string_view spelling, Kernarg& kernarg) {
  static const std::map<std::string_view, const char*> elements{
      {"char", "i8"}, {"uchar", "u8"}, {"short", "i16"}, {"ushort", "u16"}, {"half", "u16"},
      {"int", "i32"}, {"uint", "u32"}, {"long", "i64"},  {"ulong", "u64"},  {"float", "f32"}};
  const auto known = elements.find(spelling.substr(0, spelling.find_first_of(" *")));
  kernarg.element = known == elements.end() ? "u8" : known->second;
  constexpr std::string_view vector = "ext_vector_type(";
  if (const size_t at = spelling.find(vector); at != std::string_view::npos) {
    kernarg.count =
        static_cast<unsigned>(std::stoul(std::string(spelling.substr(at + vector.size()))));
  }
}

void describe_value(Value kernel, std::string_view spelling, Kernarg& kernarg) {
  Type element = kernarg.type;
  if (LLVMGetTypeKind(element) == LLVMVectorTypeKind) {
    kernarg.count = LLVMGetVectorSize(element);
    element = LLVMGetElementType(element);
  }
  const unsigned bits =
      LLVMGetTypeKind(element) == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(element) : 0;
  if (element == LLVMFloatType()) {
    kernarg.element = "f32";
  } else if (bits == 8 || bits == 16 || bits == 32 || bits == 64) {
    kernarg.element = fmt::format("{}{}", spelling.starts_with('u') ? 'u' : 'i', bits);
  } else {
    unsupported(kernel, fmt::format("parameters of type {}", spelling));
  }
}

Kernarg describe(Value kernel, unsigned index, std::string_view name, std::string_view spelling) {
  if (spelling == "sampler_t" || (spelling.starts_with("image") && spelling.ends_with("_t"))) {
    unsupported(kernel, fmt::format("images: the parameter '{}' is of type {}", name, spelling));
  }
  const auto attribute = [&](std::string_view kind) {
    return LLVMGetEnumAttributeAtIndex(kernel, index + 1, attribute_kind(kind));
  };
  Kernarg kernarg;
  kernarg.parameter = LLVMGetParam(kernel, index);
  kernarg.type = LLVMTypeOf(kernarg.parameter);
  kernarg.name = name.empty() ? fmt::format("arg{}", index) : name;
  // Every other symbol of a kernel starts with two underscores.
  const bool usable = identifier(name) == name && !name.empty() && !name.starts_with("__");
  kernarg.symbol = usable ? fmt::format("%{}", name) : fmt::format("%__arg{}", index);
  if (attribute("byval")) kernarg.type = LLVMGetTypeAttributeValue(attribute("byval"));

  LLVMTargetDataRef layout = LLVMGetModuleDataLayout(LLVMGetGlobalParent(kernel));
  kernarg.bytes = static_cast<unsigned>(LLVMABISizeOfType(layout, kernarg.type));
  kernarg.alignment = LLVMABIAlignmentOfType(layout, kernarg.type);
  if (attribute("byval")) {
    if (kernarg.bytes == 0) unsupported(kernel, "an empty struct as a parameter");
    kernarg.kind = "bytes";
    kernarg.element = "u8";
    kernarg.count = kernarg.bytes;
    kernarg.alignment = static_cast<unsigned>(LLVMGetEnumAttributeValue(attribute("align")));
  } else if (LLVMGetTypeKind(kernarg.type) == LLVMPointerTypeKind) {
    kernarg.kind = space_of(kernarg.parameter) == Space::local ? "local" : "buffer";
    describe_pointee(spelling, kernarg);
  } else {
    kernarg.kind = "value";
    describe_value(kernel, spelling, kernarg);
  }
  return kernarg;
}

std::string declaration(const Kernarg& kernarg) {
  if (kernarg.kind != "value" && kernarg.kind != "bytes") return "kernarg_u32 " + kernarg.symbol;
  std::string type = kernarg.element;
  if (type[0] == 'i') type[0] = 's';
  if (kernarg.kind == "value" && kernarg.count == 1) {
    return fmt::format("kernarg_{} {}", type, kernarg.symbol);
  }
  // A vector of three takes the room of four.
  const unsigned long length = kernarg.bytes * 8UL / std::stoul(type.substr(1));
  return fmt::format("align({}) kernarg_{} {}[{}]", kernarg.alignment, type, kernarg.symbol,
                     length);
}

}  // namespace

std::vector<Kernarg> signature_of(Value kernel) {
  const std::vector<Value> names = metadata_of(kernel, "kernel_arg_name");
  const std::vector<Value> types = metadata_of(kernel, "kernel_arg_base_type");
  std::vector<Kernarg> signature;
  signature.reserve(names.size() + 3);
  for (unsigned i = 0; i < names.size(); ++i) {
    signature.push_back(describe(kernel, i, string_of(names[i]), string_of(types[i])));
  }
  for (int dimension = 0; dimension < 3; ++dimension) {
    const std::string name = fmt::format("__global_offset_{}", dimension);
    signature.push_back({.name = name, .symbol = "%" + name, .kind = "hidden", .element = "u32"});
  }
  return signature;
}

std::string print_heading(Value kernel, const std::vector<Kernarg>& signature) {
  const std::string_view name = name_of(kernel);
  if (identifier(name) != name) {
    refuse(kernel, "a kernel's name may hold only ASCII letters, digits and underscores");
  }
  std::string parameters;
  std::string directives;
  for (const Kernarg& kernarg : signature) {
    parameters += fmt::format("{}\n    {}", parameters.empty() ? "" : ",", declaration(kernarg));
    directives += fmt::format("  pragma \"heddle.parameter\", \"{}\", {}, \"{}\", \"{}\", {};\n",
                              kernarg.symbol, quoted(kernarg.name), kernarg.kind, kernarg.element,
                              kernarg.count);
  }
  if (const auto size = metadata_of(kernel, "reqd_work_group_size"); !size.empty()) {
    directives +=
        fmt::format("  requiredworkgroupsize {}, {}, {};\n", LLVMConstIntGetZExtValue(size[0]),
                    LLVMConstIntGetZExtValue(size[1]), LLVMConstIntGetZExtValue(size[2]));
  }
  return fmt::format("prog kernel &{}({})\n{{\n{}", name, parameters, directives);
}

std::string identifier(std::string_view name) {
  std::string result(name);
  std::ranges::replace_if(result, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return result;
}

std::string quoted(std::string_view text) {
  std::string result = "\"";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (c == '"' || c == '\\') result += '\\';
    result += std::isprint(byte) != 0 ? std::string(1, c) : fmt::format("\\{:03o}", byte);
  }
  return result + '"';
}

}  // namespace heddle::translator
