#include "tools/debug/values.h"

#include <cmath>

#include "isa/emulator/kernel_checks.h"
#include "isa/emulator/mistakes/scene.h"

namespace heddle::debug {
namespace {

using Kind = Type::Kind;

constexpr size_t most_shown = 200;

double half_value(uint64_t bits) {
  const auto exponent = static_cast<int>(bits >> 10 & 31);
  const auto fraction = static_cast<double>(bits & 1023);
  const double special = fraction == 0 ? INFINITY : NAN;
  const double finite =
      exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
  return std::copysign(exponent == 31 ? special : finite, (bits & 0x8000) != 0 ? -1.0 : 1.0);
}

Value read(const Item& item, const TypeRef& type, Place place, uint32_t first_bit, uint32_t bits) {
  Value value{type, place};
  if (!type->is_scalar()) return value;
  // A pointer's high word says nothing.
  if (bits == 0) bits = type->is_pointer() ? 32 : 8 * type->bytes;
  bits = std::clamp(bits, 1U, 64 - first_bit);
  uint64_t raw = 0;
  for (uint32_t byte = 0; 8 * byte < first_bit + bits; ++byte) {
    const std::optional<uint8_t> found =
        item.view.byte_at({place.segment, place.address + byte}, item.lane);
    if (!found && place.segment == Segment::global)
      fail(Status::bad_input, "address {:#x} is outside the device's memory", place.address);
    value.is_unset |= !found;
    raw |= uint64_t{found.value_or(0)} << 8 * byte;
  }
  raw = raw >> first_bit << (64 - bits);
  value.integer = type->kind == Kind::signed_ ? static_cast<int64_t>(raw) >> (64 - bits)
                                              : static_cast<int64_t>(raw >> (64 - bits));
  raw >>= 64 - bits;
  if (bits == 16) value.real = half_value(raw);
  if (bits == 32) value.real = std::bit_cast<float>(static_cast<uint32_t>(raw));
  if (bits == 64) value.real = std::bit_cast<double>(raw);
  return value;
}

Place target_of(const Value& pointer) {
  const auto address = static_cast<uint32_t>(pointer.integer);
  const Kind kind = pointer.type->kind;
  if (kind == Kind::flat && address >= private_aperture)
    return {Segment::private_, address - private_aperture};
  if (kind == Kind::flat && address >= group_aperture)
    return {Segment::group, address - group_aperture};
  if (kind == Kind::private_) return {Segment::private_, address};
  return {kind == Kind::group ? Segment::group : Segment::global, address};
}

std::vector<const Variable*> variables_in_scope(const Item& item) {
  const uint32_t line = item.line().number;
  std::vector<const Variable*> found;
  for (const Variable& variable : item.frame().function->variables) {
    if (variable.first_line <= line && line <= variable.last_line) found.push_back(&variable);
  }
  std::ranges::stable_sort(found, std::greater(), &Variable::first_line);
  for (const Variable& variable : item.view.code.symbols->globals()) found.push_back(&variable);
  return found;
}

std::optional<Value> value_of(const Item& item, const Variable& variable) {
  const RunningCode& code = item.view.code;
  for (const MemoryObject& object : code.hints.kernel->objects) {
    if (object.home == MemoryObject::Home::parameter || object.variable != variable.index) continue;
    if (const std::optional<Extent> extent = extent_of(object, code.hints, code.memory))
      return value_at(item, variable.type, {extent->segment, extent->address});
  }
  return std::nullopt;
}

Value argument_of(const Item& item, const Parameter& parameter) {
  TypeRef type = type_of(parameter.type);
  if (parameter.count > 1) type = array_of(type, parameter.count);
  if (parameter.kind == ParameterKind::buffer) type = pointer_to(type, Segment::global);
  if (parameter.kind == ParameterKind::local) type = pointer_to(type, Segment::group);
  const auto arguments = static_cast<uint32_t>(item.view.code.hints.packet.kernarg_address);
  return value_at(item, type, {Segment::global, arguments + parameter.offset});
}

std::string scalar_text(const Item& item, const Value& value, char format) {
  const Type& type = *value.type;
  const auto bits = static_cast<uint64_t>(value.integer) &
                    low_bits(static_cast<int>(8 * std::min(type.bytes, 8U)));
  if (value.is_unset) return "<unset>";
  if (format == 'x') return fmt::format("{:#x}", bits);
  if (format == 't') return fmt::format("{:b}", bits);
  if (format == 'c' && bits >= ' ' && bits <= '~')
    return fmt::format("{} '{}'", bits, static_cast<char>(bits));
  if (value.is_real())
    return type.bytes == 8 ? fmt::format("{}", value.real)
                           : fmt::format("{}", static_cast<float>(value.real));
  if (type.kind == Kind::bool_) return bits != 0 ? "true" : "false";
  if (!type.is_pointer())
    return format == 'u' || type.kind == Kind::unsigned_ ? fmt::format("{}", bits)
                                                         : fmt::format("{}", value.integer);
  const Place target = target_of(value);
  if (target.segment != Segment::global)
    return fmt::format("{:#x} <{} memory>", target.address,
                       target.segment == Segment::group ? "group" : "private");
  const Buffer* buffer = buffer_at(item.view.code.hints, target.address);
  if (buffer == nullptr) return fmt::format("{:#x}", bits);
  return fmt::format("{:#x} <{}+{}>", bits, buffer->name, target.address - buffer->address);
}

// `room` counts the values that may still be shown.
std::string whole_text(const Item& item, const Value& value, char format, size_t& room) {
  if (value.type->is_scalar()) return scalar_text(item, value, format);
  std::string text;
  for (const auto& [name, part] : parts_of(item, value, most_shown + 1)) {
    if (room == 0) return "{" + text + "...}";
    --room;
    if (!text.empty()) text += ", ";
    if (!value.type->is_list() && !name.empty()) text += name + " = ";
    text += whole_text(item, part, format, room);
  }
  return "{" + text + "}";
}

}  // namespace

Value value_at(const Item& item, const TypeRef& type, Place place) {
  return read(item, type, place, 0, 0);
}

Value element_of(const Item& item, const Value& whole, int64_t index) {
  if (!whole.type->is_pointer() && !whole.type->is_list())
    fail(Status::bad_input, "a value of type {} is no pointer or array", whole.type->text());
  if (whole.is_unset) fail(Status::bad_input, "that pointer is not set yet");
  const TypeRef& element = whole.type->parts[0].type;
  Place place = whole.type->is_pointer() ? target_of(whole) : whole.place.value();
  place.address += static_cast<uint32_t>(index) * element->bytes;
  return value_at(item, element, place);
}

std::vector<std::pair<std::string, Value>> parts_of(const Item& item, const Value& whole,
                                                    size_t most) {
  std::vector<std::pair<std::string, Value>> parts;
  const Type& type = *whole.type;
  if (type.is_pointer()) return {{"[0]", element_of(item, whole, 0)}};
  for (uint32_t i = 0; type.is_list() && i < std::min<size_t>(type.parts[0].bits, most); ++i)
    parts.emplace_back(fmt::format("[{}]", i), element_of(item, whole, i));
  if (type.kind != Kind::struct_) return parts;
  for (const Type::Part& member : type.parts) {
    Place place = whole.place.value();
    place.address += member.first_bit / 8;
    parts.emplace_back(member.name,
                       read(item, member.type, place, member.first_bit % 8, member.bits));
  }
  return parts;
}

std::vector<std::string> variable_names(const Item& item) {
  std::vector<std::string> names;
  const auto add = [&](const std::string& name) {
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  };
  for (const Variable* variable : variables_in_scope(item)) {
    if (value_of(item, *variable)) add(variable->name);
  }
  for (const Parameter& parameter : item.view.code.hints.kernel->parameters) {
    if (item.frame().function->is_kernel && parameter.kind != ParameterKind::hidden)
      add(parameter.name);
  }
  return names;
}

std::optional<Value> variable_named(const Item& item, const std::string& name) {
  std::optional<Value> value;
  bool is_declared = false;
  for (const Variable* variable : variables_in_scope(item)) {
    is_declared |= variable->name == name;
    if (!value && variable->name == name) value = value_of(item, *variable);
  }
  if (value && !value->is_unset) return value;
  // A kernel's argument is known before it has been copied to its variable.
  for (const Parameter& parameter : item.view.code.hints.kernel->parameters) {
    if (item.frame().function->is_kernel && parameter.name == name &&
        (!value || item.line().number <= item.view.code.line_at(0).number))
      return argument_of(item, parameter);
  }
  if (is_declared && !value)
    fail(Status::bad_input,
         "'{}' has no fixed place: this kernel does not use it, or its function is recursive",
         name);
  return value;
}

std::string text_of(const Item& item, const Value& value, char format) {
  size_t room = most_shown;
  return whole_text(item, value, format, room);
}

}  // namespace heddle::debug
