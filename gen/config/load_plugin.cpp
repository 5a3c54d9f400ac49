// Compiles a plugin with the compiler that builds models, and loads it into this process.
#include <dlfcn.h>

#include <iomanip>
#include <mutex>
#include <set>
#include <sstream>

#include "gen/config/plugins.h"
#include "support/cache.h"
#include "support/error.h"
#include "support/files.h"
#include "support/inputs.h"
#include "support/installation.h"
#include "support/process.h"

namespace heddle {
namespace {

namespace fs = std::filesystem;

constexpr size_t max_plugin_bytes = size_t{1} << 20;

std::string run_compiler(const fs::path& file, const std::vector<std::string>& options) {
  const fs::path include = fs::weakly_canonical(helper_path("../../include"));
  std::vector<std::string> command{"g++",      "-std=c++20", "-fPIC",    "-Werror=return-type",
                                   "-isystem", include,      "-isystem", include / "heddle/detail",
                                   "-xc++",    file};
  command.insert(command.end(), options.begin(), options.end());
  ProcessResult result = run_process(command);
  if (result.status != 0) {
    fail(Status::bad_input, "the plugin {} does not compile:\n{:.8000}", file.string(), result.err);
  }
  return std::move(result.out);
}

// The preprocessor marks a file that it enters as `# 1 "NAME" 1`, and a system's with a further 3.
void note_own_headers(const std::string& expanded) {
  std::istringstream lines(expanded);
  for (std::string line, name; std::getline(lines, line);) {
    if (!line.starts_with("# 1 \"/") || !line.ends_with("\" 1")) continue;
    std::istringstream(line.substr(4)) >> std::quoted(name);
    note_input(name);
  }
}

// The expanded source covers every header, Heddle's too, so no edit finds a stale library.
fs::path library_of(const fs::path& file) {
  if (read_file(file, max_plugin_bytes).find('\0') != std::string::npos) {
    fail(Status::bad_input, "the plugin {} is UTF-16 or binary; give its C++ source as UTF-8",
         file.string());
  }
  note_input(file);
  const std::string expanded = run_compiler(file, {"-E"});
  note_own_headers(expanded);
  const auto fill = [&](const fs::path& folder) {
    run_compiler(file, {"-shared", "-o", folder / "plugin.so"});
  };
  return cached("plugin", program_fingerprint("g++") + expanded, fill) / "plugin.so";
}

}  // namespace

std::string load_plugin(const fs::path& file) {
  static std::mutex mutex;
  static std::set<fs::path> loaded;
  const std::scoped_lock lock(mutex);
  const fs::path path = fs::weakly_canonical(fs::absolute(file));
  if (loaded.contains(path)) return path;
  void* library = dlopen(library_of(path).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    fail(Status::bad_input, "the plugin {} uses something that it does not define: {}",
         path.string(), dlerror());
  }
  auto* declare = reinterpret_cast<void (*)(Plugin&)>(dlsym(library, "heddle_plugin"));
  if (declare == nullptr) {
    fail(Status::bad_input, "{} declares nothing; end it with HEDDLE_PLUGIN(plugin) {{ … }}",
         path.string());
  }
  declarations();  // What is built in comes first.
  Plugin plugin(path);
  declare(plugin);
  loaded.insert(path);
  return path;
}

}  // namespace heddle
