#pragma once

#include <string>
#include <string_view>

namespace heddle::hsail {

// The text of a module in HSAIL's binary form, from HSAILasm. `name` is the file, for messages.
std::string disassemble_brig(std::string_view brig, const std::string& name);

// The module with only the data, code and operand sections. Bytes that are no module stay as they
// are, for HSAILasm to say why.
std::string without_extra_sections(std::string_view brig);

}  // namespace heddle::hsail
