#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace heddle {

struct ProcessResult {
  int status = 0;  // The exit status, or 128 plus the signal that ended the program.
  std::string out;
  std::string err;
};

// Where PATH has it; empty if nowhere.
std::filesystem::path find_program(const std::string& name);

// Runs a program from PATH, without a shell, and waits for it. Throws if it cannot be started.
ProcessResult run_process(const std::vector<std::string>& command,
                          const std::filesystem::path& folder = {});

}  // namespace heddle
