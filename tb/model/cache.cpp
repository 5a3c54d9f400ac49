#include "tb/model/cache.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "isa/support/error.h"

namespace heddle {
namespace {

namespace fs = std::filesystem;

// The system releases the lock however its holder ends.
class LockFile {
 public:
  explicit LockFile(const fs::path& path) {
    std::error_code error;
    fs::create_directories(path.parent_path(), error);
    file_ = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (file_ < 0) unusable(error ? error.value() : errno);
  }
  LockFile(const LockFile&) = delete;
  LockFile& operator=(const LockFile&) = delete;
  ~LockFile() { close(file_); }

  void acquire(const std::atomic<bool>* interrupt) const {
    while (flock(file_, LOCK_EX | LOCK_NB) != 0) {
      if (errno != EWOULDBLOCK) unusable(errno);
      if (interrupt != nullptr && *interrupt) {
        fail(Status::failure, "interrupted while another run was building the model");
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
  }

 private:
  [[noreturn]] static void unusable(int error) {
    fail(Status::failure, "cannot use the cache {}: {}; set HEDDLE_CACHE to a writable folder",
         cache_folder().string(), std::strerror(error));
  }

  int file_ = -1;
};

fs::path from_environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr || *value == '\0' ? fs::path() : fs::absolute(value);
}

}  // namespace

fs::path cache_folder() {
  if (fs::path own = from_environment("HEDDLE_CACHE"); !own.empty()) return own;
  if (const fs::path xdg = from_environment("XDG_CACHE_HOME"); !xdg.empty()) return xdg / "heddle";
  const fs::path home = from_environment("HOME");
  if (home.empty())
    fail(Status::failure, "HOME is not set; set HEDDLE_CACHE to a folder for models");
  return home / ".cache" / "heddle";
}

fs::path cached(std::string_view kind, std::string_view key,
                const std::function<void(const fs::path&)>& fill,
                const std::atomic<bool>* interrupt) {
  fs::path entry =
      cache_folder() / fmt::format("{}-{:016x}", kind, std::hash<std::string_view>{}(key));
  std::error_code ignored;
  if (fs::exists(entry, ignored)) return entry;

  const LockFile lock(fs::path(entry) += ".lock");
  lock.acquire(interrupt);
  if (fs::exists(entry)) return entry;
  const fs::path draft = fs::path(entry) += ".draft";
  fs::remove_all(draft);  // A run that was killed leaves one.
  fs::create_directory(draft);
  try {
    fill(draft);
  } catch (...) {
    fs::remove_all(draft, ignored);
    throw;
  }
  fs::rename(draft, entry);
  return entry;
}

}  // namespace heddle
