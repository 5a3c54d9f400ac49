// OpenCL's build options. One that is unknown or malformed is bad input.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace heddle {

// As in a shell, quotes are dropped, and a backslash keeps the quote or space after it.
std::vector<std::string> split_words(std::string_view text);

// The words of clBuildProgram's or clCompileProgram's options. Quotes keep spaces in a word, and
// `-D NAME` and `-I FOLDER` become one word each.
std::vector<std::string> parse_compile_options(std::string_view text);

// Checks clLinkProgram's options, and returns whether they hold -create-library.
bool parse_link_options(std::string_view text);

// Those of the words that clang must see.
std::vector<std::string> clang_options(const std::vector<std::string>& words);

}  // namespace heddle
