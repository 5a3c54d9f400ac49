#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

#include "support/interrupts.h"

namespace heddle {

// The file's bytes. A missing file, or one of more than `limit` bytes, is bad input.
std::string read_file(const std::filesystem::path& path, size_t limit);

// Writes by way of a Draft.
void write_file(const std::filesystem::path& path, std::string_view bytes);

// Whether the name ends in `extension`, such as ".cl", in either case.
bool has_extension(const std::filesystem::path& path, const char* extension);

// Names a folder for the temporary files of a program that may be ended before it removes them.
inline constexpr const char* scratch_variable = "HEDDLE_SCRATCH";

// That folder, or else the system's.
std::filesystem::path scratch_folder();

// A new, empty folder that is removed with its content.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const std::filesystem::path& parent = scratch_folder());
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  Untidy untidy_;
  std::filesystem::path path_;
};

// Moves `draft` to `target`. A file that is there keeps its permissions, its owner and its links.
void replace_file(const std::filesystem::path& draft, const std::filesystem::path& target);

// Where a file is written until it is whole, so that a failure leaves the old one. No other user
// can read it there.
class Draft {
 public:
  explicit Draft(std::filesystem::path target);

  [[nodiscard]] std::filesystem::path path() const { return folder_.path() / "draft"; }
  [[nodiscard]] const std::filesystem::path& target() const { return target_; }
  void commit() const { replace_file(path(), target_); }

 private:
  std::filesystem::path target_;
  TemporaryFolder folder_;
};

}  // namespace heddle
