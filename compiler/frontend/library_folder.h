#pragma once

#include <string_view>

namespace heddle {

// What debugging information calls the folders of Heddle's, the compiler's and the system's
// headers.
inline constexpr std::string_view library_folder = "<library>";

}  // namespace heddle
