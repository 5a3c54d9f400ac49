#include "isa/finalizer/signature.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

namespace heddle::finalizer {
namespace {

using hsail::Type;

constexpr uint64_t max_group_side = UINT16_MAX;

bool is_hidden(std::string_view name) {
  return name.starts_with("__global_offset_") || name == "__printf_buffer" ||
         name == "__vqueue_pointer" || name == "__aqlwrap_pointer";
}

ScalarType scalar_type_of(Type type) {
  if (type == Type::f32) return ScalarType::f32;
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
bool describe(Parameter& parameter, const std::vector<hsail::Directive::Argument>& arguments) {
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
                     const hsail::Directive& directive, Kernel& kernel) {
  const auto is_side = [](const auto& side) {
    return side.number >= 1 && side.number <= max_group_side;
  };
  if (directive.arguments.size() != 3 || !std::ranges::all_of(directive.arguments, is_side)) {
    module.fail_at(position, fmt::format("requiredworkgroupsize takes three sizes from 1 to {}",
                                         max_group_side));
  }
  std::ranges::transform(directive.arguments, kernel.required_group_size.begin(),
                         [](const auto& side) { return static_cast<uint32_t>(side.number); });
}

}  // namespace

void read_signature(const hsail::Module& module, const hsail::Function& source, Storage& storage,
                    Kernel& kernel) {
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
      read_group_size(module, statement.position, *directive, kernel);
    } else if (!arguments.empty() && arguments[0].text == "heddle.parameter" &&
               (arguments.size() != 6 || !by_symbol.contains(arguments[1].text) ||
                !describe(kernel.parameters[by_symbol[arguments[1].text]], arguments))) {
      module.fail_at({.hsail_line = statement.position.hsail_line},
                     R"(expected pragma "heddle.parameter", "%symbol", "name", "kind", "type", )"
                     "COUNT; that fits one of the kernel's parameters");
    }
  }
}

}  // namespace heddle::finalizer
