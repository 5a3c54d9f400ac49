// An image for `--arg`: a NumPy array whose shape and type give its size and format.
#pragma once

#include <string>

#include "tools/cli/arguments/elements.h"

namespace heddle {

// The shapes that the parameter takes, in words.
std::string describe_image(const Parameter& parameter);
// The bytes of the parameter that follows it. An array of another shape is bad input.
std::vector<uint8_t> layout_argument(const Parameter& parameter, const Array& pixels);

}  // namespace heddle
