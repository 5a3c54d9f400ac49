#pragma once

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "support/error.h"

namespace heddle::sweep {

// Keeps other processes out of a folder until the object or its process ends.
class FolderLock {
 public:
  explicit FolderLock(const std::filesystem::path& folder)
      : path_(folder / ".lock"), file_(open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
    if (file_ < 0) refuse();
  }
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock() { close(file_); }

  [[nodiscard]] bool try_acquire() const {
    if (flock(file_, LOCK_EX | LOCK_NB) == 0) return true;
    if (errno != EWOULDBLOCK) refuse();
    return false;
  }

 private:
  [[noreturn]] void refuse() const {
    fail(Status::bad_input, "cannot lock {}: {}", path_.string(), std::strerror(errno));
  }

  std::filesystem::path path_;
  int file_;
};

}  // namespace heddle::sweep
