#include "tools/cli/arguments/elements.h"

#include <fmt/format.h>

#include <bit>
#include <charconv>
#include <cstring>

namespace heddle {
namespace {

template <typename T, typename... Format>
std::optional<T> parse_whole(std::string_view text, Format... format) {
  T number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, format...);
  return error == std::errc{} && end == text.end() ? std::optional(number) : std::nullopt;
}

bool is_hexadecimal(std::string_view text) {
  return text.starts_with("0x") || text.starts_with("0X");
}

uint64_t all_ones(ScalarType type) {
  return low_bits(8 * static_cast<int>(element_type(type).bytes));
}

}  // namespace

std::optional<uint64_t> parse_unsigned(std::string_view text) {
  return is_hexadecimal(text) ? parse_whole<uint64_t>(text.substr(2), 16)
                              : parse_whole<uint64_t>(text);
}

std::optional<uint64_t> parse_element(std::string_view text, ScalarType type) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  if (type == ScalarType::f32) {
    const std::optional<float> number = parse_whole<float>(text);
    if (!number) return std::nullopt;
    return std::bit_cast<uint32_t>(*number);
  }
  const bool is_signed = element_type(type).kind == 'i';
  const uint64_t ones = all_ones(type);
  if (is_signed && text.starts_with('-')) {
    const std::optional<uint64_t> magnitude = parse_unsigned(text.substr(1));
    if (!magnitude || *magnitude > ones / 2 + 1) return std::nullopt;
    return -*magnitude & ones;
  }
  const std::optional<uint64_t> number = parse_unsigned(text);
  return number <= (is_signed && !is_hexadecimal(text) ? ones / 2 : ones) ? number : std::nullopt;
}

std::string describe_element(ScalarType type) {
  if (type == ScalarType::f32) return "a number that a 32-bit float holds, such as 2.5 or -1e-3";
  const uint64_t ones = all_ones(type);
  return element_type(type).kind == 'i'
             ? fmt::format("an integer from -{} to {}", ones / 2 + 1, ones / 2)
             : fmt::format("an integer from 0 to {}", ones);
}

std::string format_element(std::span<const uint8_t> bytes, ScalarType type) {
  uint64_t bits = 0;
  std::memcpy(&bits, bytes.data(), element_type(type).bytes);
  if (type == ScalarType::f32) {
    return fmt::format("{}", std::bit_cast<float>(static_cast<uint32_t>(bits)));
  }
  const bool negative = element_type(type).kind == 'i' && bits > all_ones(type) / 2;
  return negative ? fmt::format("-{}", -bits & all_ones(type)) : std::to_string(bits);
}

void append_element(std::vector<uint8_t>& bytes, uint64_t bits, ScalarType type) {
  for (size_t i = 0; i < element_type(type).bytes; ++i) {
    bytes.push_back(static_cast<uint8_t>(bits >> (8 * i)));
  }
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = text.find(separator);
    std::string_view part = text.substr(0, end);
    while (part.starts_with(' ')) part.remove_prefix(1);
    while (part.ends_with(' ')) part.remove_suffix(1);
    parts.push_back(part);
  }
  return parts;
}

}  // namespace heddle
