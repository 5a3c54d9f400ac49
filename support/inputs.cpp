#include "support/inputs.h"

#include <cstdlib>
#include <fstream>
#include <mutex>
#include <set>

#include "support/error.h"

namespace heddle {
namespace {

std::mutex inputs_mutex;
std::set<std::filesystem::path> inputs;

}  // namespace

void note_input(const std::filesystem::path& path) {
  const std::scoped_lock lock(inputs_mutex);
  const char* log = std::getenv(input_log_variable);
  if (!inputs.insert(path).second || log == nullptr) return;
  std::ofstream file(log, std::ios::app);
  file << std::filesystem::absolute(path).string() + '\0' << std::flush;
  if (!file) fail(Status::failure, "cannot write {}", log);
}

std::vector<std::filesystem::path> noted_inputs() {
  const std::scoped_lock lock(inputs_mutex);
  return {inputs.begin(), inputs.end()};
}

std::vector<std::filesystem::path> read_input_log(const std::filesystem::path& log) {
  std::set<std::filesystem::path> paths;
  std::ifstream file(log);
  for (std::string path; std::getline(file, path, '\0');) paths.insert(path);
  return {paths.begin(), paths.end()};
}

}  // namespace heddle
