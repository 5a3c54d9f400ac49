// A fixture that runs the real program in a folder of its own, whose name has a space.
#pragma once

#include <gmock/gmock.h>

#include <cstdint>

#include "support/files.h"
#include "support/process.h"

namespace heddle {

using Words = std::vector<std::string>;

inline Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

class ProgramTest : public testing::Test {
 protected:
  ProgramTest() { std::filesystem::create_directory(folder); }

  [[nodiscard]] ProcessResult heddle(const Words& words, const Words& wrapper = {}) const {
    return run_process(wrapper + Words{HEDDLE_PROGRAM} + words, folder);
  }

  // Returns stdout.
  std::string succeed(const Words& words) const {
    const ProcessResult result = heddle(words);
    EXPECT_EQ(result.status, 0) << result.err;
    return result.out;
  }

  void expect_failure(const Words& words, int status, const std::string& message) const {
    const ProcessResult result = heddle(words);
    EXPECT_EQ(result.status, status) << result.err;
    EXPECT_THAT(result.err, testing::HasSubstr(message));
    EXPECT_EQ(result.out, "");
  }

  void write(const std::string& name, const std::string& text) const {
    write_file(folder / name, text);
  }
  [[nodiscard]] std::string read(const std::string& name) const {
    return read_file(folder / name, SIZE_MAX);
  }
  [[nodiscard]] bool exists(const std::string& name) const {
    return std::filesystem::exists(folder / name);
  }

  const TemporaryFolder parent;
  const std::filesystem::path folder = parent.path() / "my work";
};

}  // namespace heddle
