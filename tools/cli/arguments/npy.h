// NumPy's .npy files, versions 1 to 3.
#pragma once

#include <string>
#include <string_view>

#include "tools/cli/arguments/elements.h"

namespace heddle {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

// `name` is the file, for messages. Big-endian data is swapped, Fortran order becomes the usual one
// and booleans become u8. Other types that the core lacks are bad input.
Array parse_npy(std::string_view file, const std::string& name);

std::string to_npy(const Array& array);

}  // namespace heddle
