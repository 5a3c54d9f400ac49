#include "tools/cli/outputs.h"

#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "support/error.h"
#include "support/inputs.h"

namespace heddle {

namespace fs = std::filesystem;

namespace {

bool is_same_file(const fs::path& a, const fs::path& b) {
  std::error_code missing;
  return fs::equivalent(a, b, missing);
}

}  // namespace

void OutputPlan::protect(const fs::path& path, const std::string& role) {
  inputs_.emplace(path, role);
  check();
}

void OutputPlan::protect_noted_inputs() {
  for (const fs::path& path : noted_inputs()) inputs_.emplace(path, "an input of this command");
  check();
}

void OutputPlan::check() const {
  for (const Output& output : outputs_) {
    for (const auto& [input, role] : inputs_) {
      if (!is_same_file(output.path, input) || input == output.own_input) continue;
      fail(Status::bad_input, "{} {}: this would overwrite {}", output.option, output.path.string(),
           role);
    }
  }
}

void OutputPlan::add(const fs::path& path, std::string_view option, const fs::path& own_input) {
  if (path.empty()) return;
  const auto refuse = [&](const std::string& reason) {
    fail(Status::bad_input, "{} {}: {}", option, path.string(), reason);
  };
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (!fs::status_known(status)) refuse(error.message());
  if (fs::is_directory(status) || !path.has_filename()) refuse("this is a folder; name a file");
  if (fs::exists(status) && access(path.c_str(), W_OK) != 0) refuse(std::strerror(errno));
  if (fs::is_other(status)) return;  // A pipe or device is written in place.

  const fs::path real = fs::weakly_canonical(fs::absolute(path));
  const fs::path folder = real.parent_path();
  if (!fs::is_directory(folder)) refuse("there is no folder " + folder.string());
  if (access(folder.c_str(), W_OK | X_OK) != 0) {
    refuse(fmt::format("cannot write in {}: {}", folder.string(), std::strerror(errno)));
  }
  for (const Output& other : outputs_) {
    if (fs::weakly_canonical(fs::absolute(other.path)) == real || is_same_file(other.path, real)) {
      refuse("this would overwrite the file of " + other.option);
    }
  }
  outputs_.push_back({path, std::string(option), own_input});
  protect_noted_inputs();
}

}  // namespace heddle
