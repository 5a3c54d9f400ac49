#include "isa/support/files.h"

#include <strings.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "isa/support/error.h"

namespace heddle {

namespace fs = std::filesystem;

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
  // Renaming over a device or a pipe would replace it, and over a link would cut it.
  const bool in_place = fs::exists(path) && !fs::is_regular_file(path);
  const fs::path target = in_place ? path : fs::weakly_canonical(path);
  const fs::path draft = in_place ? path : fs::path(target) += fmt::format(".{}.part", gettid());
  std::ofstream file(draft, std::ios::binary);
  file.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  file.close();
  if (!file) {
    const std::string reason = std::strerror(errno);
    std::error_code ignored;
    if (!in_place) fs::remove(draft, ignored);
    fail(Status::failure, "cannot write {}: {}", path.string(), reason);
  }
  if (!in_place) fs::rename(draft, target);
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
