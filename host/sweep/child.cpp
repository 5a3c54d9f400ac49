#include "host/sweep/child.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <thread>

#include "isa/support/error.h"

namespace heddle::sweep {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

bool redirect(int descriptor, const char* path, int flags) {
  const int file = open(path, flags | O_CLOEXEC, 0666);
  return file >= 0 && dup2(file, descriptor) >= 0;
}

// Follows a fork, since posix_spawn cannot ask for a signal at the parent's death.
[[noreturn]] void become(Words& command, const fs::path& directory, const fs::path& log,
                         pid_t parent) {
  setpgid(0, 0);
  std::signal(SIGTERM, SIG_DFL);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  std::vector<char*> arguments(command.size() + 1);
  for (size_t i = 0; i < command.size(); ++i) arguments[i] = command[i].data();
  const bool logged =
      log.empty() || (redirect(STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT | O_TRUNC) &&
                      dup2(STDOUT_FILENO, STDERR_FILENO) >= 0);
  if (logged && getppid() == parent && redirect(STDIN_FILENO, "/dev/null", O_RDONLY) &&
      chdir(directory.c_str()) == 0) {
    execvp(arguments[0], arguments.data());
  }
  fmt::print(stderr, "heddle: cannot start {}: {}\n", command[0], std::strerror(errno));
  _exit(127);
}

}  // namespace

Child::Child(Words command, const fs::path& directory, const fs::path& log, Ending ending)
    : ending_(ending) {
  std::signal(SIGCHLD, SIG_DFL);  // If it were ignored, the status would be lost.
  // An early SIGTERM must wait until the child has dropped our handler.
  sigset_t term;
  sigset_t before;
  sigemptyset(&term);
  sigaddset(&term, SIGTERM);
  sigprocmask(SIG_BLOCK, &term, &before);
  const pid_t parent = getpid();
  pid_ = fork();
  if (pid_ == 0) become(command, directory, log, parent);
  sigprocmask(SIG_SETMASK, &before, nullptr);
  if (pid_ < 0) fail(Status::failure, "cannot start {}: {}", command[0], std::strerror(errno));
  setpgid(pid_, pid_);  // Whichever of the two runs first, the group exists from here on.
}

Child::~Child() {
  kill(-pid_, SIGTERM);
  const auto deadline = std::chrono::steady_clock::now() + 2s;
  while (!status() && (ending_ == Ending::trusted || std::chrono::steady_clock::now() < deadline)) {
    pause_briefly();
  }
  kill(-pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

std::optional<int> Child::status() const {
  // Left unreaped, it keeps its number from being reused before the group has been signalled.
  siginfo_t info{};
  waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOHANG | WNOWAIT);
  if (info.si_pid == 0) return std::nullopt;
  return info.si_code == CLD_EXITED ? info.si_status : 128 + info.si_status;
}

void pause_briefly() { std::this_thread::sleep_for(20ms); }

}  // namespace heddle::sweep
