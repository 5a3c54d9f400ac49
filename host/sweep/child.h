#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>

#include "host/sweep/sweep.h"

namespace heddle::sweep {

// A program that runs in a process group of its own, which ends with this object. The program gets
// SIGTERM even if this process is killed.
class Child {
 public:
  // After SIGTERM, a `forced` child has two seconds before SIGKILL. A `trusted` one is waited for.
  enum class Ending : uint8_t { forced, trusted };

  // Its stdout and stderr go to `log`, or stay ours if that is empty.
  Child(Words command, const std::filesystem::path& directory, const std::filesystem::path& log,
        Ending ending);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  // Nothing while it runs; then its exit status, or 128 plus the signal that ended it.
  [[nodiscard]] std::optional<int> status() const;

 private:
  pid_t pid_ = 0;
  Ending ending_;
};

// The wait between two looks at a child.
void pause_briefly();

}  // namespace heddle::sweep
