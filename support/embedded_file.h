#pragma once

#include <span>
#include <string_view>

namespace heddle {

// A text file compiled into the program by CMake's heddle_embed.
struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};

}  // namespace heddle
