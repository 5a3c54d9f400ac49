// A kernel's parameters, as HSAIL declares them and as the driver needs to know them.
#pragma once

#include "compiler/translator/ir.h"

namespace heddle::translator {

struct Kernarg {
  Value parameter = nullptr;  // Null for a hidden one, and for an image's layout.
  Type type = nullptr;        // Of what lies in the kernarg segment.
  std::string name;           // In the source.
  std::string symbol;         // In HSAIL; it has no dot.
  std::string_view kind;      // A ParameterKind's name.
  std::string element;        // A ScalarType's name: the value's, or that of what it points to.
  unsigned count = 1;
  unsigned bytes = 4;
  unsigned alignment = 4;
  std::string_view access{};  // An image's: read_only or write_only.
};

// For a kernel that clang has not described as it does those of OpenCL C.
struct SourceParameter {
  std::string name;
  std::string type;  // As OpenCL C spells it.
  unsigned space = 0;
};
void set_source_parameters(Value kernel, const std::vector<SourceParameter>& parameters);

std::vector<Kernarg> signature_of(Value kernel);

// The kernel's heading, the opening brace and the directives that describe the kernel.
std::string print_heading(Value kernel, const std::vector<Kernarg>& signature);

// `name` with each character that HSAIL allows in no identifier replaced.
std::string identifier(std::string_view name);
// As an HSAIL string literal.
std::string string_literal(std::string_view text);

}  // namespace heddle::translator
