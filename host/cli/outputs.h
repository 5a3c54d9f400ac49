#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

namespace heddle {

// Checks the files that a command will write, so that no long run ends with nowhere to put its
// results.
class OutputPlan {
 public:
  // Keeps later outputs off a file that the command reads. `role` names it in messages.
  void protect(const std::filesystem::path& path, const std::string& role);
  // A file that cannot be written, or that has another use, is bad input. No path is no output.
  void add(const std::filesystem::path& path, std::string_view option);

 private:
  std::map<std::filesystem::path, std::string> roles_;
};

}  // namespace heddle
