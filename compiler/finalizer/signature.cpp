#include "compiler/finalizer/signature.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

namespace heddle::finalizer {
namespace {

using hsail::Type;
using Arguments = std::vector<hsail::Directive::Argument>;

constexpr uint64_t max_group_side = UINT16_MAX;
constexpr uint64_t max_stack_bytes = 524288;

bool is_hidden(std::string_view name) {
  return name.starts_with("__global_offset_") || name == "__printf_buffer" ||
         name == "__vqueue_pointer" || name == "__aqlwrap_pointer";
}

ScalarType scalar_type_of(Type type) {
  if (type == Type::f16) return ScalarType::f16;
  if (type == Type::f32) return ScalarType::f32;
  if (type == Type::f64) return ScalarType::f64;
  if (type == Type::b128) return ScalarType::u8;
  const int first = static_cast<int>(is_signed(type) ? ScalarType::i8 : ScalarType::u8);
  return static_cast<ScalarType>(first + index_bits(bytes_of(type)));
}

// What can be said of a parameter from its declaration alone.
Parameter plain_parameter(const hsail::Variable& variable, uint32_t offset) {
  Parameter parameter{.name = variable.name.substr(1),
                      .type = scalar_type_of(variable.type),
                      .count = variable.count,
                      .offset = offset,
                      .size = variable.bytes()};
  if (is_hidden(parameter.name)) {
    parameter.kind = ParameterKind::hidden;
  } else if (parameter.type == ScalarType::u8 && (variable.is_array || parameter.size > 1)) {
    parameter.kind = ParameterKind::bytes;
    parameter.count = parameter.size;
  } else if (!variable.is_array &&
             (parameter.type == ScalarType::u32 || parameter.type == ScalarType::u64)) {
    parameter.kind = ParameterKind::value_or_address;
  }
  return parameter;
}

// pragma "heddle.parameter", "%symbol", "name", "kind", "type", COUNT;
bool describe(Parameter& parameter, const Arguments& arguments) {
  const auto kind = hsail::named<ParameterKind>(parameter_kind_names, arguments[3].text);
  const auto type = hsail::named<ScalarType>(scalar_type_names, arguments[4].text);
  const uint64_t count = arguments[5].number;
  if (!kind || !type || count == 0 || count > hsail::max_variable_bytes) return false;
  parameter.name = arguments[2].text;
  parameter.kind = *kind;
  parameter.type = *type;
  parameter.count = static_cast<uint32_t>(count);
  return is_consistent(parameter);
}

void read_group_size(const hsail::Module& module, const hsail::Position& position,
                     const Arguments& arguments, uint32_t lanes, Kernel& kernel) {
  const auto side_of = [&](const auto& side) {
    return side.text == "WAVESIZE" ? lanes : side.number;
  };
  const auto is_valid = [](uint64_t side) { return side >= 1 && side <= max_group_side; };
  if (arguments.size() != 3 || !std::ranges::all_of(arguments, is_valid, side_of)) {
    module.fail_at(position, fmt::format("requiredworkgroupsize takes three sizes from 1 to {}",
                                         max_group_side));
  }
  for (size_t d = 0; d < 3; ++d) {
    kernel.required_group_size[d] = static_cast<uint32_t>(side_of(arguments[d]));
  }
}

// `parameter` is the one that the second argument names, if any. Returns how the pragma should have
// read if it is wrong.
std::string_view read_pragma(const Arguments& arguments, Parameter* parameter, Storage& storage,
                             Kernel& kernel) {
  const std::string& name = arguments[0].text;
  if (name == "heddle.parameter") {
    if (arguments.size() == 6 && parameter != nullptr && describe(*parameter, arguments)) return {};
    return R"("%symbol", "name", "kind", "type", COUNT; that fits one of the kernel's parameters)";
  }
  if (name == "heddle.declaration") {
    if (arguments.size() != 5 || parameter == nullptr) {
      return R"("%symbol", "type", "address space", "qualifiers"; for one of the kernel's parameters)";
    }
    parameter->declaration = {arguments[2].text, arguments[3].text, arguments[4].text};
  } else if (name == "heddle.attributes") {
    if (arguments.size() != 2) return R"("attributes";)";
    kernel.attributes = arguments[1].text;
  } else if (name == "heddle.stack") {
    if (arguments.size() != 2 || arguments[1].number == 0 ||
        arguments[1].number > max_stack_bytes) {
      return "BYTES; from 1 to 524288";
    }
    storage.set_stack_bytes(round_up(static_cast<uint32_t>(arguments[1].number), 4U));
  } else if (name == "heddle.printf") {
    if (arguments.size() != 2 || arguments[1].number != 1) return "1;";
    kernel.prints = true;
  }
  return {};
}

}  // namespace

std::string kernel_name(const hsail::Function& source) {
  const Arguments* spelled = find_pragma(source, "heddle.name");
  return spelled != nullptr && spelled->size() == 2 ? (*spelled)[1].text : source.name.substr(1);
}

void read_signature(const hsail::Module& module, const hsail::Function& source, Storage& storage,
                    uint32_t lanes, Kernel& kernel) {
  std::unordered_map<std::string_view, size_t> by_symbol;
  for (const uint32_t index : source.inputs) {
    const hsail::Variable& variable = module.variables[index];
    by_symbol[variable.name] = kernel.parameters.size();
    kernel.parameters.push_back(plain_parameter(variable, storage.place_of(index).offset));
  }
  kernel.descriptor.kernarg_bytes = round_up(kernel.descriptor.kernarg_bytes, 16U);

  for (const hsail::Statement& statement : source.body) {
    const auto* directive = std::get_if<hsail::Directive>(&statement.content);
    if (directive == nullptr) continue;
    const auto& arguments = directive->arguments;
    if (directive->name == "requiredworkgroupsize") {
      read_group_size(module, statement.position, arguments, lanes, kernel);
    } else if (directive->name == "pragma" && !arguments.empty()) {
      const auto named = by_symbol.find(arguments[arguments.size() > 1 ? 1 : 0].text);
      const std::string_view expected = read_pragma(
          arguments, named == by_symbol.end() ? nullptr : &kernel.parameters[named->second],
          storage, kernel);
      if (expected.empty()) continue;
      module.fail_at({.hsail_line = statement.position.hsail_line},
                     fmt::format("expected pragma \"{}\", {}", arguments[0].text, expected));
    }
  }
}

Operand load_hidden_parameter(Builder& b, Kernel& kernel, const std::string& name) {
  std::vector<Parameter>& all = kernel.parameters;
  const auto added = std::ranges::find_if(all, [&](const Parameter& parameter) {
    return parameter.kind == ParameterKind::hidden && parameter.name == name && parameter.size == 4;
  });
  const uint32_t end = all.empty() ? 0 : all.back().offset + all.back().size;
  const uint32_t offset = added != all.end() ? added->offset : round_up(end, 4U);
  if (added == all.end()) {
    all.push_back({.name = name, .kind = ParameterKind::hidden, .offset = offset, .size = 4});
    kernel.descriptor.kernarg_bytes = round_up(offset + 4, 16U);
  }
  return b.emit({.opcode = Opcode::ld_u32,
                 .sources = {0},
                 .offset = offset,
                 .segment = Segment::kernarg,
                 .access = Access::invariant});
}

}  // namespace heddle::finalizer
