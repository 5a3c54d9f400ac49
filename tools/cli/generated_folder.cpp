#include "tools/cli/generated_folder.h"

#include <fmt/ranges.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <vector>

#include "support/error.h"
#include "support/files.h"
#include "support/hash.h"

namespace heddle {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view manifest_title = "heddle manifest 1\n";

std::string manifest_line(const std::string& name, std::string_view text) {
  return fmt::format("{:016x} {}\n", checksum_of(text), name);
}

// Whether the file is one that `manifest` lists, unchanged.
bool is_listed(const fs::path& path, const std::string& manifest) {
  const auto lists = [&](const std::string& text) {
    return manifest.find(text) != std::string::npos;
  };
  const std::string name = path.filename();
  return fs::is_regular_file(fs::symlink_status(path)) && lists(" " + name + "\n") &&
         lists(manifest_line(name, read_file(path, SIZE_MAX)));
}

fs::path manifest_in(const fs::path& folder, const std::string& owner) {
  return folder / ("." + owner + "-manifest");
}

std::string read_manifest(const fs::path& path) {
  return fs::exists(path) ? read_file(path, SIZE_MAX) : "";
}

void make_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error || access(folder.c_str(), R_OK | W_OK | X_OK) != 0) {
    fail(Status::bad_input, "cannot use {} as a folder: {}", folder.string(),
         error ? error.message() : std::strerror(errno));
  }
}

}  // namespace

bool is_generated(const fs::path& path, const std::string& owner) {
  return is_listed(path, read_manifest(manifest_in(path.parent_path(), owner)));
}

void write_generated_folder(const fs::path& folder, const std::map<std::string, std::string>& files,
                            const std::string& owner) {
  make_folder(folder);
  const fs::path manifest_path = manifest_in(folder, owner);
  std::string manifest(manifest_title);
  for (const auto& [name, text] : files) manifest += manifest_line(name, text);
  const std::string old_and_new = manifest + read_manifest(manifest_path);

  std::vector<fs::path> stale;
  std::vector<std::string> in_the_way;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const fs::path& path = entry.path();
    const bool wanted = files.contains(path.filename());
    const bool ours = is_listed(path, old_and_new);
    if (wanted && !ours) in_the_way.push_back(path);
    if (ours && !wanted) stale.push_back(path);
  }
  if (!in_the_way.empty()) {
    fail(Status::bad_input,
         "{}: edited, or not written by Heddle, and would be overwritten. Move or remove such "
         "files, or choose another folder",
         fmt::join(in_the_way, ", "));
  }

  // Everything is on the disk before the first old file goes. While the files are being swapped
  // the manifest lists both sets, so that a later run can finish the job.
  const TemporaryFolder drafts(folder);
  for (const auto& [name, text] : files) write_file(drafts.path() / name, text);
  write_file(manifest_path, old_and_new);
  for (const auto& [name, text] : files) replace_file(drafts.path() / name, folder / name);
  for (const fs::path& path : stale) fs::remove(path);
  write_file(manifest_path, manifest);
}

}  // namespace heddle
