#include "compiler/translator/signature.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <map>

#include "compiler/translator/calls.h"
#include "compiler/translator/cuda.h"
#include "compiler/translator/printf.h"
#include "isa/image_layout.h"

namespace heddle::translator {
namespace {

// clang spells a type like "uint*" or "float __attribute__((ext_vector_type(4)))".
void describe_pointee(std::string_view spelling, Kernarg& kernarg) {
  static const std::map<std::string_view, const char*> elements{
      {"char", "i8"},   {"uchar", "u8"},  {"short", "i16"}, {"ushort", "u16"},
      {"half", "f16"},  {"int", "i32"},   {"uint", "u32"},  {"long", "i64"},
      {"ulong", "u64"}, {"float", "f32"}, {"double", "f64"}};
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
  if (float_bits(element) != 0) {
    kernarg.element = fmt::format("f{}", float_bits(element));
  } else if (bits == 1) {
    kernarg.element = "u8";
  } else if (bits == 8 || bits == 16 || bits == 32 || bits == 64) {
    kernarg.element = fmt::format("{}{}", spelling.starts_with('u') ? 'u' : 'i', bits);
  } else {
    unsupported(kernel, fmt::format("parameters of type {}", spelling));
  }
}

Kernarg describe(Value kernel, unsigned index, std::string_view name, std::string_view spelling) {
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
  } else if (spelling == "queue_t") {
    // There is only one, so the host's handle is passed and means nothing.
    kernarg.kind = "value";
    kernarg.element = "u64";
    kernarg.bytes = kernarg.alignment = 8;
  } else if (spelling == "sampler_t") {
    kernarg.kind = "value";
    kernarg.element = "u32";
  } else if (LLVMGetTypeKind(kernarg.type) == LLVMPointerTypeKind) {
    kernarg.kind = space_of(kernarg.parameter) == Space::local ? "local" : "buffer";
    kernarg.bytes = kernarg.alignment = 4;
    describe_pointee(spelling, kernarg);
    if (kernarg.kind == "local" && attribute("align")) {
      // The driver aligns the memory to the size of `count` elements.
      const uint64_t alignment = LLVMGetEnumAttributeValue(attribute("align"));
      const uint64_t elements = alignment * 8 / std::stoul(kernarg.element.substr(1));
      if (elements > std::bit_ceil(kernarg.count)) kernarg.count = static_cast<unsigned>(elements);
    }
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

// What clGetKernelArgInfo reports.
std::string source_declarations(Value kernel, const std::vector<Kernarg>& signature) {
  static constexpr std::array space_names{"private", "global", "constant", "local"};
  const std::vector<Value> types = metadata_of(kernel, "kernel_arg_type");
  const std::vector<Value> spaces = metadata_of(kernel, "kernel_arg_addr_space");
  const std::vector<Value> qualifiers = metadata_of(kernel, "kernel_arg_type_qual");
  std::string text;
  size_t i = 0;
  for (const Kernarg& kernarg : signature) {
    if (!kernarg.parameter) continue;
    text += fmt::format(
        "  pragma \"heddle.declaration\", \"{}\", {}, \"{}\", {};\n", kernarg.symbol,
        string_literal(string_of(types[i])), space_names.at(LLVMConstIntGetZExtValue(spaces[i])),
        string_literal(kernarg.access.empty() ? string_of(qualifiers[i]) : kernarg.access));
    ++i;
  }
  return text;
}

std::string three_sizes(const std::vector<Value>& sizes, std::string_view separator) {
  return fmt::format("{1}{0}{2}{0}{3}", separator, LLVMConstIntGetZExtValue(sizes[0]),
                     LLVMConstIntGetZExtValue(sizes[1]), LLVMConstIntGetZExtValue(sizes[2]));
}

// `hint` is a value of the type, and whether that is signed.
std::string hinted_type(const std::vector<Value>& hint) {
  static const std::map<unsigned, std::string> integers{
      {8, "char"}, {16, "short"}, {32, "int"}, {64, "long"}};
  Type type = LLVMTypeOf(hint[0]);
  std::string length;
  if (LLVMGetTypeKind(type) == LLVMVectorTypeKind) {
    length = std::to_string(LLVMGetVectorSize(type));
    type = LLVMGetElementType(type);
  }
  if (LLVMGetTypeKind(type) != LLVMIntegerTypeKind) return LLVMPrintTypeToString(type) + length;
  return (LLVMIsNull(hint[1]) ? "u" : "") + integers.at(LLVMGetIntTypeWidth(type)) + length;
}

std::string attribute_directives(Value kernel) {
  std::string attributes;
  for (const std::string name : {"reqd_work_group_size", "work_group_size_hint", "vec_type_hint"}) {
    const std::vector<Value> values = metadata_of(kernel, name);
    if (values.empty()) continue;
    attributes +=
        fmt::format("{}{}({})", attributes.empty() ? "" : " ", name,
                    name == "vec_type_hint" ? hinted_type(values) : three_sizes(values, ","));
  }
  std::string text;
  if (!attributes.empty())
    text = fmt::format("  pragma \"heddle.attributes\", \"{}\";\n", attributes);
  if (const auto size = metadata_of(kernel, "reqd_work_group_size"); !size.empty()) {
    text += fmt::format("  requiredworkgroupsize {};\n", three_sizes(size, ", "));
  }
  return text;
}

}  // namespace

void set_source_parameters(Value kernel, const std::vector<SourceParameter>& parameters) {
  std::map<std::string, std::vector<Value>> lists;
  const auto add = [&](const std::string& list, std::string_view text) {
    lists["kernel_arg_" + list].push_back(
        LLVMMDString(text.data(), static_cast<unsigned>(text.size())));
  };
  for (const SourceParameter& parameter : parameters) {
    add("name", parameter.name);
    add("type", parameter.type);
    add("base_type", parameter.type);
    add("type_qual", "");
    add("access_qual", "none");
    lists["kernel_arg_addr_space"].push_back(LLVMConstInt(LLVMInt32Type(), parameter.space, 0));
  }
  for (auto& [name, list] : lists) {
    LLVMGlobalSetMetadata(
        kernel, LLVMGetMDKindID(name.data(), static_cast<unsigned>(name.size())),
        LLVMValueAsMetadata(LLVMMDNode(list.data(), static_cast<unsigned>(list.size()))));
  }
}

std::vector<Kernarg> signature_of(Value kernel) {
  const std::vector<Value> names = metadata_of(kernel, "kernel_arg_name");
  const std::vector<Value> types = metadata_of(kernel, "kernel_arg_base_type");
  const std::vector<Value> accesses = metadata_of(kernel, "kernel_arg_access_qual");
  std::vector<Kernarg> signature;
  signature.reserve(names.size() + 4);
  for (unsigned i = 0; i < names.size(); ++i) {
    signature.push_back(describe(kernel, i, string_of(names[i]), string_of(types[i])));
    if (string_of(accesses[i]) == "none") continue;
    signature.back().access = string_of(accesses[i]);
    signature.push_back({.name = signature.back().name + ".layout",
                         .symbol = fmt::format("%__layout{}", i),
                         .kind = "bytes",
                         .element = "u8",
                         .count = sizeof(ImageLayout),
                         .bytes = sizeof(ImageLayout)});
  }
  const std::vector<std::string> hidden = hidden_parameters_of(kernel);
  if (std::ranges::count(hidden, dynamic_shared_symbol) != 0) {
    signature.push_back({.name = "dynamic_shared",
                         .symbol = std::string(dynamic_shared_symbol),
                         .kind = "local",
                         .element = "u8",
                         .count = 16});
  }
  const auto hide = [&](const std::string& name) {
    signature.push_back({.name = name, .symbol = "%" + name, .kind = "hidden", .element = "u32"});
  };
  for (int dimension = 0; dimension < 3; ++dimension)
    hide(fmt::format("__global_offset_{}", dimension));
  for (const std::string name : {"__printf_buffer", "__device_queue", "__launch_number"}) {
    if (std::ranges::count(hidden, '%' + name) != 0) hide(name);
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
                              kernarg.symbol, string_literal(kernarg.name), kernarg.kind,
                              kernarg.element, kernarg.count);
  }
  directives += source_declarations(kernel, signature) + attribute_directives(kernel);
  if (const std::string_view spelled = mark_of(kernel, source_name_mark); !spelled.empty())
    directives += fmt::format("  pragma \"heddle.name\", {};\n", string_literal(spelled));
  Value stack = LLVMGetNamedGlobal(LLVMGetGlobalParent(kernel), "heddle_stack_bytes");
  if (stack && !LLVMIsDeclaration(stack) && LLVMIsAConstantInt(LLVMGetInitializer(stack))) {
    directives += fmt::format("  pragma \"heddle.stack\", {};\n",
                              LLVMConstIntGetZExtValue(LLVMGetInitializer(stack)));
  }
  if (prints(kernel)) directives += "  pragma \"heddle.printf\", 1;\n";
  return fmt::format("prog kernel &{}({})\n{{\n{}", name, parameters, directives);
}

std::string identifier(std::string_view name) {
  std::string result(name);
  std::ranges::replace_if(result, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return result;
}

std::string string_literal(std::string_view text) {
  std::string result = "\"";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (c == '"' || c == '\\') result += '\\';
    result += std::isprint(byte) != 0 ? std::string(1, c) : fmt::format("\\{:03o}", byte);
  }
  return result + '"';
}

}  // namespace heddle::translator
