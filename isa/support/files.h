#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace heddle {

// The file's bytes. A missing file, or one of more than `limit` bytes, is bad input.
std::string read_file(const std::filesystem::path& path, size_t limit);

// Replaces the file in one step, so that a failure leaves the old content.
void write_file(const std::filesystem::path& path, std::string_view bytes);

// Whether the name ends in `extension`, such as ".cl", in either case.
bool has_extension(const std::filesystem::path& path, const char* extension);

// A new, empty folder that is removed with its content.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(
      const std::filesystem::path& parent = std::filesystem::temp_directory_path());
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace heddle
