#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace heddle {

// Checks the files that a command will write, so that no long run ends with nowhere to put its
// results.
class OutputPlan {
 public:
  // Keeps the outputs off a file that the command reads. `role` names it in messages.
  void protect(const std::filesystem::path& path, const std::string& role);
  // The same for all that note_input has been told of. `add` does this too.
  void protect_noted_inputs();
  // A file that cannot be written, or that has another use, is bad input. No path is no output.
  // Of the inputs, it may replace only `own_input`.
  void add(const std::filesystem::path& path, std::string_view option,
           const std::filesystem::path& own_input = {});

 private:
  struct Output {
    std::filesystem::path path;
    std::string option;
    std::filesystem::path own_input;
  };

  void check() const;

  std::vector<Output> outputs_;
  std::map<std::filesystem::path, std::string> inputs_;
};

}  // namespace heddle
