#pragma once

#include <set>

#include "tools/sweep/sweep_file.h"
#include "tools/sweep/task.h"

namespace heddle::sweep {

// The Heddle that runs the points.
struct Installation {
  std::string version;
  std::filesystem::path program;  // Its workloads are in workloads/ beside it.
  std::filesystem::path opencl_library;
  std::vector<std::filesystem::path> compiler_files{};
  std::string clang_version{};
};

struct Plan {
  Sweep sweep;              // With every point pending.
  std::vector<Task> tasks;  // One for each id.
  std::set<std::string> warnings;
};

// Checks every point's configuration and files. Writes nothing.
Plan make_plan(const SweepFile& file, const Words& overrides, const Installation& heddle);

}  // namespace heddle::sweep
