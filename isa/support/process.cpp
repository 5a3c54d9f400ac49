#include "isa/support/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <sstream>

#include "isa/support/error.h"
#include "isa/support/files.h"

namespace heddle {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

std::filesystem::path find_program(const std::string& name) {
  const char* path = std::getenv("PATH");
  std::istringstream folders(path == nullptr ? "" : path);
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::filesystem::path file = std::filesystem::path(folder) / name;
    if (std::error_code ignored; std::filesystem::is_regular_file(file, ignored)) return file;
  }
  return {};
}

ProcessResult run_process(const std::vector<std::string>& command,
                          const std::filesystem::path& folder) {
  const TemporaryFolder scratch;
  const std::filesystem::path out = scratch.path() / "out";
  const std::filesystem::path err = scratch.path() / "err";

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, err.c_str(), O_WRONLY | O_CREAT, 0600);
  if (!folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());

  std::vector<std::string> words = command;
  const std::vector<char*> argv = pointers_to(words);
  // What the program leaves behind when it is interrupted goes with the scratch folder.
  std::vector<std::string> settings{"TMPDIR=" + std::filesystem::absolute(scratch.path()).string()};
  for (char** setting = environ; *setting != nullptr; ++setting) {
    if (!std::string_view(*setting).starts_with("TMPDIR=")) settings.emplace_back(*setting);
  }

  pid_t child = 0;
  const int error =
      posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), pointers_to(settings).data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    fail(Status::failure, "cannot start {}: {} (`heddle doctor` lists the tools that are needed)",
         command[0], std::strerror(error));
  }
  int status = 0;
  for (bool waits = true; waits;) {
    if (waiting_signal() != 0) kill(child, waiting_signal());
    waits = waitpid(child, &status, 0) < 0 && errno == EINTR;
  }
  if (waiting_signal() != 0) fail(Status::failure, "interrupted");
  return {.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          .out = read_file(out, SIZE_MAX),
          .err = read_file(err, SIZE_MAX)};
}

}  // namespace heddle
