#include <gtest/gtest.h>

#include <algorithm>
#include <fstream>
#include <regex>

#include "support/files.h"

namespace heddle {
namespace {

namespace fs = std::filesystem;

// The order of docs/contributing.md.
TEST(Layout, AFolderIncludesOnlyThoseBeforeIt) {
  const std::vector<std::string> order{"support", "isa",   "compiler", "gen",      "tb",
                                       "host",    "tools", "firmware", "examples", "tests"};
  const std::regex include("#include \"([a-z]+)/.*");
  int includes = 0;
  for (auto folder = order.begin(); folder != order.end(); ++folder) {
    for (const fs::path& path : fs::recursive_directory_iterator(HEDDLE_SOURCE_DIR "/" + *folder)) {
      std::ifstream file(path);
      std::smatch match;
      for (std::string line; fs::is_regular_file(path) && std::getline(file, line);) {
        if (!line.starts_with('#') || !std::regex_match(line, match, include)) continue;
        ++includes;
        const bool is_hardware = *folder == "gen" || *folder == "tb";
        EXPECT_TRUE(std::ranges::find(order, match[1]) <= folder && *folder != "examples" &&
                    !(is_hardware && match[1] == "compiler"))
            << path << ": " << line;
      }
    }
  }
  EXPECT_GT(includes, 500);
}

}  // namespace
}  // namespace heddle
