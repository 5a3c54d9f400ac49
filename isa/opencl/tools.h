// Finds and runs clang and the translator.
#pragma once

#include <string>
#include <vector>

#include "isa/support/process.h"

namespace heddle::opencl {

// `name` is the source, for messages. What a tool finds wrong with it is bad input.
ProcessResult run_clang(const std::vector<std::string>& arguments, const std::string& name);
ProcessResult run_translator(const std::vector<std::string>& modules, const std::string& name);

}  // namespace heddle::opencl
