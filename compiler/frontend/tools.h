// Finds and runs clang and the translator.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "support/process.h"

namespace heddle::opencl {

// Where the translator and Heddle's other helper programs are.
std::filesystem::path libexec_folder();

// `name` is the source, for messages. What a tool finds wrong with it is bad input.
ProcessResult run_clang(const std::vector<std::string>& arguments, const std::string& name);
ProcessResult run_translator(const std::vector<std::string>& modules, const std::string& name);

}  // namespace heddle::opencl
