#include "tools/cli/arguments/elements.h"

#include <fmt/format.h>

#include <bit>
#include <charconv>
#include <cstring>

#include "support/half.h"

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
    return number ? std::optional(float_element(*number, type)) : std::nullopt;
  }
  if (is_float(type)) {
    const std::optional<double> number = parse_whole<double>(text);
    const bool overflows =
        number && type == ScalarType::f16 && std::isfinite(*number) && std::abs(*number) >= 65520;
    return number && !overflows ? std::optional(float_element(*number, type)) : std::nullopt;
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

uint64_t float_element(double number, ScalarType type) {
  if (type == ScalarType::f16) return to_half(number);
  if (type == ScalarType::f64) return std::bit_cast<uint64_t>(number);
  return std::bit_cast<uint32_t>(static_cast<float>(number));
}

std::string describe_element(ScalarType type) {
  if (is_float(type))
    return fmt::format("a number that a {}-bit float holds, such as 2.5 or -1e-3",
                       8 * bytes_of(type));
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
  if (type == ScalarType::f64) return fmt::format("{}", std::bit_cast<double>(bits));
  if (type == ScalarType::f16) {
    const double number = from_half(static_cast<uint16_t>(bits));
    for (int digits = 1; digits <= 5; ++digits) {
      const double shorter = std::stod(fmt::format("{:.{}g}", number, digits));
      if (to_half(shorter) == bits) return fmt::format("{}", shorter);
    }
    return "nan";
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
