#include "host/opencl/source_files.h"

#include <cstdlib>
#include <set>
#include <vector>

#include "support/error.h"
#include "support/files.h"
#include "support/inputs.h"

namespace heddle::icd {
namespace {

// Folder by folder, so that the nearest are seen even in a huge tree.
std::vector<std::filesystem::path> kernel_files_below(const std::filesystem::path& top) {
  constexpr size_t most_entries = 5000;
  std::vector<std::filesystem::path> folders{top};
  std::vector<std::filesystem::path> files;
  size_t entries = 0;
  for (size_t next = 0; next < folders.size() && entries < most_entries; ++next) {
    std::error_code unreadable;
    for (const auto& entry : std::filesystem::directory_iterator(folders[next], unreadable)) {
      ++entries;
      if (entry.path().filename().string().starts_with('.')) continue;
      if (entry.is_directory(unreadable) && !entry.is_symlink(unreadable)) folders.push_back(entry);
      for (const char* extension : {".cl", ".ocl", ".clh", ".h", ".inc"}) {
        if (has_extension(entry, extension)) files.push_back(entry);
      }
    }
  }
  return files;
}

// Python reads a file's line ends as its own.
std::string without_returns(std::string text) {
  std::erase(text, '\r');
  return text;
}

}  // namespace

void note_source_files(const std::string& source) {
  if (std::getenv(input_log_variable) == nullptr) return;
  const std::string text = without_returns(source);
  std::error_code unknown;
  const std::set tops{std::filesystem::current_path(unknown),
                      std::filesystem::read_symlink("/proc/self/exe", unknown).parent_path()};
  for (const std::filesystem::path& top : tops) {
    for (const std::filesystem::path& file : kernel_files_below(top)) {
      const uintmax_t size = std::filesystem::file_size(file, unknown);
      if (size == 0 || size > 2 * source.size()) continue;
      try {
        if (text.find(without_returns(read_file(file, size))) != std::string::npos)
          note_input(file);
      } catch (const Error&) {
        continue;  // What cannot be read, the program has not read either.
      }
    }
  }
}

}  // namespace heddle::icd
