#include "host/cli/outputs.h"

#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "isa/support/error.h"

namespace heddle {

namespace fs = std::filesystem;

void OutputPlan::protect(const fs::path& path, const std::string& role) {
  std::error_code error;
  const fs::path real = fs::canonical(path, error);
  if (!error) roles_.emplace(real, role);
}

void OutputPlan::add(const fs::path& path, std::string_view option) {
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
  const auto [earlier, is_new] = roles_.emplace(real, fmt::format("the file of {}", option));
  if (!is_new) refuse("this would overwrite " + earlier->second);
}

}  // namespace heddle
