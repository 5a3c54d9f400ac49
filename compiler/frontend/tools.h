// Finds and runs clang and the translator.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "isa/target.h"
#include "support/process.h"

namespace heddle::opencl {

// Where the translator and Heddle's other helper programs are.
std::filesystem::path libexec_folder();

enum class Language : uint8_t { opencl, cuda };

// A file's name in a form that clang takes for nothing else.
std::string as_operand(const std::filesystem::path& source);
// Notes as inputs, and returns, the files in a list that -header-include-file has written.
std::set<std::string> note_headers(const std::filesystem::path& list);
// A header with a function for each instruction that plugins have added.
std::string plugin_declarations(const Target& target, std::string_view qualifier);

// `name` is the source, for messages. What a tool finds wrong with it is bad input.
ProcessResult run_clang(const std::vector<std::string>& arguments, const std::string& name,
                        Language language = Language::opencl);
ProcessResult run_translator(const std::vector<std::string>& modules, const std::string& name);

}  // namespace heddle::opencl
