// The syntax of a printf format, which both the translator and the host read.
#pragma once

#include <optional>
#include <string_view>

namespace heddle {

// %[flags][width][.precision][vN][length]letter
struct PrintfConversion {
  size_t start = 0;  // Of the percent sign.
  size_t end = 0;
  std::string_view flags;
  std::string_view width;                     // Digits or *.
  std::optional<std::string_view> precision;  // The same.
  std::string_view length;
  char letter = 0;  // 0 where the format ends too soon.
};

// The first conversion at or after `from`.
inline std::optional<PrintfConversion> next_conversion(std::string_view format, size_t from) {
  PrintfConversion found;
  found.start = format.find('%', from);
  if (found.start == std::string_view::npos) return std::nullopt;
  std::string_view rest = format.substr(found.start + 1);
  const auto take = [&](std::string_view characters) {
    const std::string_view run = rest.substr(0, rest.find_first_not_of(characters));
    rest.remove_prefix(run.size());
    return run;
  };
  const auto number = [&] { return take(rest.starts_with('*') ? "*" : "0123456789"); };
  found.flags = take("-+ #0");
  found.width = number();
  if (!take(".").empty()) found.precision = number();
  if (!take("v").empty()) number();  // The argument itself says how many elements it has.
  found.length = take("hlz");
  if (!rest.empty()) found.letter = rest[0];
  found.end = format.size() - rest.size() + (rest.empty() ? 0 : 1);
  return found;
}

}  // namespace heddle
