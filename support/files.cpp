#include "support/files.h"

#include <fcntl.h>
#include <strings.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <memory>
#include <utility>

#include "support/error.h"

namespace heddle {

namespace fs = std::filesystem;

namespace {

[[noreturn]] void cannot_write(const fs::path& path) {
  fail(Status::failure, "cannot write {}: {}", path.string(), std::strerror(errno));
}

// Beside the file, unless that is a pipe or a device.
fs::path folder_for_draft(const fs::path& target) {
  if (fs::is_other(target)) return scratch_folder();
  fs::path folder = fs::weakly_canonical(fs::absolute(target)).parent_path();
  if (access((folder / ".").c_str(), W_OK) != 0) cannot_write(target);
  return folder;
}

// Whether the draft now has all that the old file has, but for its content.
bool disguise(const fs::path& draft, const fs::path& target, const struct stat& old) {
  return S_ISREG(old.st_mode) && old.st_nlink == 1 &&
         getxattr(target.c_str(), "system.posix_acl_access", nullptr, 0) < 0 &&
         chown(draft.c_str(), old.st_uid, old.st_gid) == 0 &&
         chmod(draft.c_str(), old.st_mode & 07777) == 0;
}

void overwrite(const fs::path& draft, const fs::path& target, bool is_regular) {
  const auto size = static_cast<off_t>(fs::file_size(draft));
  const std::unique_ptr<FILE, int (*)(FILE*)> out(
      std::fopen(target.c_str(), is_regular ? "r+e" : "we"), std::fclose);
  if (!out) cannot_write(target);
  // The room is claimed first, so that a full disk leaves the old content.
  if (is_regular && size > 0) {
    errno = posix_fallocate(fileno(out.get()), 0, size);
    if (errno != 0) cannot_write(target);
  }
  std::ifstream in(draft, std::ios::binary);
  for (std::array<char, 65536> block{}; in.read(block.data(), block.size()).gcount() > 0;) {
    if (std::fwrite(block.data(), static_cast<size_t>(in.gcount()), 1, out.get()) != 1)
      cannot_write(target);
  }
  if (std::fflush(out.get()) != 0 || (is_regular && ftruncate(fileno(out.get()), size) != 0)) {
    cannot_write(target);
  }
}

}  // namespace

std::string read_file(const fs::path& path, size_t limit) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  std::array<char, 65536> block{};
  // Read in blocks rather than by size, so that pipes work too.
  while (file) {
    file.read(block.data(), block.size());
    bytes.append(block.data(), static_cast<size_t>(file.gcount()));
    if (bytes.size() > limit) {
      fail(Status::bad_input, "{} is larger than the limit of {} bytes", path.string(), limit);
    }
  }
  if (!file.eof()) {
    fail(Status::bad_input, "cannot read {}: {}", path.string(), std::strerror(errno));
  }
  return bytes;
}

void write_file(const fs::path& path, std::string_view bytes) {
  const Draft draft(path);
  std::ofstream file(draft.path(), std::ios::binary);
  file.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  file.close();
  if (!file) cannot_write(path);
  draft.commit();
}

void replace_file(const fs::path& draft, const fs::path& target) {
  struct stat old{};
  if (stat(target.c_str(), &old) != 0 || disguise(draft, target, old)) {
    // Renaming over a symbolic link would cut it.
    if (rename(draft.c_str(), fs::weakly_canonical(target).c_str()) != 0) cannot_write(target);
    return;
  }
  overwrite(draft, target, S_ISREG(old.st_mode));
}

Draft::Draft(fs::path target) : target_(std::move(target)), folder_(folder_for_draft(target_)) {}

fs::path scratch_folder() {
  const char* given = std::getenv(scratch_variable);
  return given != nullptr && fs::is_directory(given) ? given : fs::temp_directory_path();
}

bool has_extension(const fs::path& path, const char* extension) {
  return strcasecmp(path.extension().c_str(), extension) == 0;
}

TemporaryFolder::TemporaryFolder(const fs::path& parent) {
  std::string name = (parent / "heddle-XXXXXX").string();
  if (mkdtemp(name.data()) == nullptr) {
    fail(Status::failure, "cannot make a folder in {}: {}", parent.string(), std::strerror(errno));
  }
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace heddle
