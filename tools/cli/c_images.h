#pragma once

#include <string>

#include "isa/code_object.h"

namespace heddle {

// A C header with each kernel's image and the offsets of its arguments; see
// docs/guides/integration.md.
std::string c_images(const CodeObject& object);

}  // namespace heddle
