#include "compiler/frontend/options.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "support/error.h"

namespace heddle {
namespace {

// clang's other options would let it load plugins and write files.
constexpr auto passed = std::to_array<std::string_view>(
    {"-w", "-Werror", "-cl-std=CL1.0", "-cl-std=CL1.1", "-cl-std=CL1.2", "-cl-std=CL2.0",
     "-cl-mad-enable", "-cl-single-precision-constant", "-cl-no-signed-zeros",
     "-cl-unsafe-math-optimizations", "-cl-finite-math-only", "-cl-fast-relaxed-math"});
// These allow, or ask for, nothing that would change the code.
constexpr auto ignored = std::to_array<std::string_view>(
    {"-cl-denorms-are-zero", "-cl-fp32-correctly-rounded-divide-sqrt", "-cl-kernel-arg-info",
     "-cl-strict-aliasing", "-cl-uniform-work-group-size"});
// A linker may apply these, and need not. OpenCL 1.2 spells the second both ways.
constexpr auto link_permissions = std::to_array<std::string_view>(
    {"-cl-denorms-are-zero", "-cl-no-signed-zeros", "-cl-no-signed-zeroes",
     "-cl-unsafe-math-optimizations", "-cl-finite-math-only", "-cl-fast-relaxed-math"});

template <typename List, typename Item>
bool holds(const List& list, const Item& item) {
  return std::find(list.begin(), list.end(), item) != list.end();
}

bool takes_value(std::string_view flag) { return flag == "-D" || flag == "-I" || flag == "-U"; }

}  // namespace

std::vector<std::string> split_words(std::string_view text) {
  constexpr std::string_view escapable = "\"' ";
  std::vector<std::string> words(1);
  char quote = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '\\' && quote != '\'' && i + 1 < text.size() && holds(escapable, text[i + 1])) {
      words.back() += text[++i];
    } else if (quote != 0 ? c == quote : c == '"' || c == '\'') {
      quote = quote != 0 ? '\0' : c;
    } else if (quote == 0 && std::isspace(static_cast<unsigned char>(c)) != 0) {
      words.emplace_back();
    } else {
      words.back() += c;
    }
  }
  if (quote != 0) fail(Status::bad_input, "the build options lack a closing {}", quote);
  std::erase(words, "");
  return words;
}

std::vector<std::string> parse_compile_options(std::string_view text) {
  std::vector<std::string> words;
  for (const std::string& word : split_words(text)) {
    if (!words.empty() && takes_value(words.back())) {
      words.back() += word;
    } else {
      words.push_back(word);
    }
  }
  clang_options(words);
  return words;
}

bool parse_link_options(std::string_view text) {
  const std::vector<std::string> words = split_words(text);
  const bool library = holds(words, "-create-library");
  for (const std::string& word : words) {
    if (word == "-create-library" || holds(link_permissions, word)) continue;
    if (word == "-enable-link-options" && library) continue;
    fail(Status::bad_input,
         "unknown OpenCL link option '{}'; use -create-library, with it -enable-link-options, or "
         "one of OpenCL 1.2's math options",
         word);
  }
  return library;
}

std::vector<std::string> clang_options(const std::vector<std::string>& words) {
  std::vector<std::string> options;
  for (const std::string& word : words) {
    if ((word.size() > 2 && takes_value(word.substr(0, 2))) || holds(passed, word)) {
      options.push_back(word);
    } else if (word == "-g") {
      options.insert(options.end(),
                     {"-Xclang", "-default-function-attr", "-Xclang", "heddle-explains"});
    } else if (word == "-cl-opt-disable") {
      // clang's own -O0 would leave out the bodies of `inline` functions.
      options.insert(options.end(),
                     {"-Xclang", "-default-function-attr", "-Xclang", "heddle-unoptimised"});
      // The debugger needs the variables' types, and each `return` to lead straight out.
      options.insert(options.end(), {"-g", "-Xclang", "-disable-lifetime-markers"});
    } else if (!holds(ignored, word)) {
      fail(Status::bad_input,
           "unknown OpenCL build option '{}'; use -DNAME[=VALUE], -IFOLDER, -w, -Werror or one of "
           "OpenCL 1.2's -cl- options",
           word);
    }
  }
  return options;
}

}  // namespace heddle
