#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace heddle {

// The PATH of `--device serial:PATH`; nothing for any other text.
inline std::optional<std::string> serial_path(const std::string& device) {
  constexpr std::string_view prefix = "serial:";
  if (!device.starts_with(prefix) || device == prefix) return std::nullopt;
  return device.substr(prefix.size());
}

}  // namespace heddle
