#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace heddle {

struct ProcessOptions {
  std::filesystem::path folder{};
  // Files for stdin, stdout and stderr. Where one is empty, the program has ours.
  std::filesystem::path in{};
  std::filesystem::path out{};
  std::filesystem::path err{};
  bool talks = false;                      // Its stdin and stdout are Process::socket.
  std::vector<std::string> environment{};  // NAME=VALUE, on top of ours.
  // It leads a process group, which ends with it, and gets SIGTERM even if this process is killed.
  bool leads_group = false;
  // From SIGTERM to SIGKILL, if it still runs when its object goes.
  std::chrono::seconds grace{2};
};

// A program from PATH, started without a shell. It does not outlive this object.
class Process {
 public:
  // Throws std::system_error if the program cannot be started.
  explicit Process(std::vector<std::string> command, const ProcessOptions& options = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  [[nodiscard]] pid_t id() const { return id_; }
  [[nodiscard]] int socket() const { return socket_; }

  struct Ending {
    int status = 0;  // The exit status, or 128 plus the signal.
    int signal = 0;  // That ended it, or 0.
  };
  // Nothing while it runs. With `waits`, that happens only if a signal comes first.
  [[nodiscard]] std::optional<Ending> ending(bool waits = false) const;

 private:
  pid_t id_ = 0;
  int socket_ = -1;
  bool leads_group_;
  std::chrono::seconds grace_;
};

// The wait between two looks at a process.
void pause_briefly();

struct ProcessResult {
  int status = 0;  // As in Process::Ending.
  std::string out;
  std::string err;
};

// Runs a tool to its end.
ProcessResult run_process(const std::vector<std::string>& command,
                          const std::filesystem::path& folder = {});

// Where PATH has it; empty if nowhere.
std::filesystem::path find_program(const std::string& name);

// Stands for a program's version, which would take too long to ask for at every run.
std::string program_fingerprint(const std::string& program);

// The words as a line to paste into a shell.
std::string shell_command(const std::vector<std::string>& words);

}  // namespace heddle
