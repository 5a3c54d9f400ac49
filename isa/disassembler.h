// Machine code as text.
#pragma once

#include <cstddef>
#include <string>

#include "isa/code_object.h"
#include "isa/encoding.h"

namespace heddle {

// Such as `ld_global_u32 r3, [r1 + 16]`. A label is @ and its PC.
std::string disassemble(const Instruction& instruction);

// The `file:line` that an instruction came from: its `loc`, or else its line in the HSAIL.
std::string source_location(const CodeObject& object, const Kernel& kernel, size_t pc);

// A listing with the kernel's needs, its parameters, labels and source lines.
std::string disassemble(const CodeObject& object, const Kernel& kernel);

// The listings of all kernels.
std::string disassemble(const CodeObject& object);

}  // namespace heddle
