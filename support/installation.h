#pragma once

#include <filesystem>
#include <string_view>

namespace heddle {

// Where a file of libexec/heddle is or ought to be, in a build folder or an installation.
std::filesystem::path helper_path(std::string_view name);

}  // namespace heddle
