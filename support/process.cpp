#include "support/process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <sstream>
#include <thread>

#include "support/error.h"
#include "support/files.h"

namespace heddle {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

bool redirect(int descriptor, const std::filesystem::path& path, int flags) {
  return path.empty() || dup2(open(path.c_str(), flags | O_CLOEXEC, 0666), descriptor) >= 0;
}

// In the child, which still shares our memory and so may only make system calls.
bool prepare(const ProcessOptions& options, int socket, pid_t parent) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    const bool was_ignored = std::signal(signal, SIG_DFL) == SIG_IGN;
    if (was_ignored && !(options.leads_group && signal == SIGTERM)) std::signal(signal, SIG_IGN);
  }
  if (options.leads_group &&
      (setpgid(0, 0) != 0 || prctl(PR_SET_PDEATHSIG, SIGTERM) != 0 || getppid() != parent)) {
    return false;
  }
  constexpr int anew = O_WRONLY | O_CREAT | O_TRUNC | O_APPEND;
  return (socket < 0 || (dup2(socket, STDIN_FILENO) >= 0 && dup2(socket, STDOUT_FILENO) >= 0)) &&
         redirect(STDIN_FILENO, options.in, O_RDONLY) &&
         redirect(STDOUT_FILENO, options.out, anew) && redirect(STDERR_FILENO, options.err, anew) &&
         (options.folder.empty() || chdir(options.folder.c_str()) == 0);
}

// posix_spawn cannot ask for a signal at the parent's death. Returns 0, or why it failed.
int start(pid_t& id, char** command, char** environment, const ProcessOptions& options,
          int socket) {
  // No handler of ours may run in the child.
  sigset_t all;
  sigset_t none;
  sigset_t before;
  sigfillset(&all);
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t parent = getpid();
  volatile int error = 0;
  // NOLINTNEXTLINE(bugprone-unsafe-functions): fork would copy the page tables of a whole model.
  const pid_t child = vfork();
  if (child == 0) {
    if (prepare(options, socket, parent) && sigprocmask(SIG_SETMASK, &none, nullptr) == 0) {
      execvpe(command[0], command, environment);
    }
    error = errno;
    _exit(127);
  }
  if (child < 0) error = errno;
  if (child > 0 && error != 0) waitpid(child, nullptr, 0);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  id = child;
  return error;
}

}  // namespace

Process::Process(std::vector<std::string> command, const ProcessOptions& options)
    : leads_group_(options.leads_group), grace_(options.grace) {
  std::vector<std::string> settings = options.environment;
  for (char** ours = environ; *ours != nullptr; ++ours) {
    const std::string_view name(*ours, std::strcspn(*ours, "=") + 1);
    const auto replaces = [&](const std::string& given) { return given.starts_with(name); };
    if (std::ranges::none_of(options.environment, replaces)) settings.emplace_back(*ours);
  }
  std::array<int, 2> ends{-1, -1};
  const int error =
      options.talks && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0
          ? errno
          : start(id_, pointers_to(command).data(), pointers_to(settings).data(), options, ends[1]);
  close(ends[1]);
  socket_ = ends[0];
  if (error == 0) return;
  close(socket_);
  throw std::system_error(error, std::generic_category(), "cannot start " + command[0]);
}

Process::~Process() {
  close(socket_);
  const pid_t target = leads_group_ ? -id_ : id_;
  kill(target, SIGTERM);
  const auto deadline = std::chrono::steady_clock::now() + grace_;
  while (!ending() && std::chrono::steady_clock::now() < deadline) pause_briefly();
  kill(target, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(id_, nullptr, 0));
}

std::optional<Process::Ending> Process::ending(bool waits) const {
  // Left unreaped, it keeps its number from being reused while it may still be signalled.
  siginfo_t info{};
  const int flags = WEXITED | WNOWAIT | (waits ? 0 : WNOHANG);
  // A host program that ignores SIGCHLD throws the status away.
  if (waitid(P_PID, static_cast<id_t>(id_), &info, flags) != 0 && errno == ECHILD) return Ending{};
  if (info.si_pid == 0) return std::nullopt;
  if (info.si_code == CLD_EXITED) return Ending{info.si_status};
  return Ending{128 + info.si_status, info.si_status};
}

void pause_briefly() { std::this_thread::sleep_for(std::chrono::milliseconds(20)); }

std::filesystem::path find_program(const std::string& name) {
  const char* path = std::getenv("PATH");
  std::istringstream folders(path == nullptr ? "" : path);
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::filesystem::path file = std::filesystem::path(folder) / name;
    if (std::error_code ignored; std::filesystem::is_regular_file(file, ignored)) return file;
  }
  return {};
}

std::string program_fingerprint(const std::string& program) {
  const std::filesystem::path file = find_program(program);
  if (file.empty()) return "";
  return fmt::format("{} {} {}", std::filesystem::canonical(file).string(),
                     std::filesystem::file_size(file),
                     std::filesystem::last_write_time(file).time_since_epoch().count());
}

ProcessResult run_process(const std::vector<std::string>& command,
                          const std::filesystem::path& folder) {
  const TemporaryFolder scratch;
  const std::filesystem::path place = std::filesystem::absolute(scratch.path());
  try {
    // What the program leaves behind when it is interrupted goes with the scratch folder.
    const Process process(command, {.folder = folder,
                                    .in = "/dev/null",
                                    .out = place / "out",
                                    .err = place / "err",
                                    .environment = {"TMPDIR=" + place.string()}});
    while (waiting_signal() == 0) {
      if (const std::optional<Process::Ending> ending = process.ending(true)) {
        return {ending->status, read_file(place / "out", SIZE_MAX),
                read_file(place / "err", SIZE_MAX)};
      }
    }
  } catch (const std::system_error& error) {
    fail(Status::failure, "{} (`heddle doctor` lists the tools that are needed)", error.what());
  }
  fail(Status::failure, "interrupted");
}

std::string shell_command(const std::vector<std::string>& words) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::strchr("_-+=.,:/", c) != nullptr;
  };
  std::vector<std::string> quoted;
  for (const std::string& word : words) {
    std::string text;
    for (const char c : word) text += c == '\'' ? R"('\'')" : std::string(1, c);
    quoted.push_back(!word.empty() && std::ranges::all_of(word, is_plain) ? text
                                                                          : "'" + text + "'");
  }
  return fmt::format("{}", fmt::join(quoted, " "));
}

}  // namespace heddle
