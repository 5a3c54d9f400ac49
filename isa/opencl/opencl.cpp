#include "isa/opencl/opencl.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "isa/support/error.h"
#include "isa/support/files.h"
#include "isa/support/process.h"

namespace heddle {
namespace {

namespace fs = std::filesystem;
using Command = std::vector<std::string>;

constexpr const char* clang = "clang-19";
constexpr const char* libclc = HEDDLE_LIBCLC;
constexpr const char* extensions =
    "-cl-ext=-all,+cl_khr_byte_addressable_store,"
    "+cl_khr_global_int32_base_atomics,+cl_khr_global_int32_extended_atomics,"
    "+cl_khr_local_int32_base_atomics,+cl_khr_local_int32_extended_atomics";

struct Limits {
  int cpu_seconds;
  size_t mebibytes;
};
constexpr Limits clang_limits{.cpu_seconds = 10, .mebibytes = 768};
constexpr Limits translator_limits{.cpu_seconds = 120, .mebibytes = 4096};

// Programs lie in bin/ beside libexec/, both when built and when installed; tests lie deeper.
fs::path translator_path() {
  const fs::path relative = "libexec/heddle/heddle-translator";
  const fs::path program = fs::read_symlink("/proc/self/exe");
  for (fs::path folder = program.parent_path(); folder.has_relative_path();) {
    folder = folder.parent_path();
    if (fs::exists(folder / relative)) return folder / relative;
  }
  return program.parent_path().parent_path() / relative;
}

fs::path builtins_path() { return translator_path().replace_filename("builtins.bc"); }

OpenclTool check_file(const std::string& name, const fs::path& path, std::string_view remedy) {
  if (fs::exists(path)) return {name, true, path.string()};
  return {name, false, fmt::format("{} is missing; {}", path.string(), remedy)};
}

OpenclTool check_program(const std::string& name, std::string_view package) {
  try {
    const ProcessResult version = run_process({name, "--version"});
    if (version.status == 0) return {name, true, version.out.substr(0, version.out.find('\n'))};
    return {name, false, fmt::format("it fails to run; reinstall the package {}", package)};
  } catch (const Error&) {
    return {name, false, fmt::format("it is not on PATH; install the package {}", package)};
  }
}

void require_tools() {
  for (const OpenclTool& tool : check_opencl_tools()) {
    if (!tool.found) fail(Status::failure, "OpenCL C needs {}: {}", tool.name, tool.detail);
  }
}

// A stage exits with 1 once it has said what is wrong with the source.
ProcessResult run_stage(const Command& stage, const Limits& limits, const fs::path& source) {
  const size_t bytes = limits.mebibytes << 20;
  Command command{"prlimit", fmt::format("--cpu={}", limits.cpu_seconds),
                  fmt::format("--data={}", bytes), fmt::format("--fsize={}", bytes), "--core=0"};
  command.insert(command.end(), stage.begin(), stage.end());
  ProcessResult result;
  try {
    result = run_process(command);
  } catch (const Error&) {
    require_tools();
    throw;
  }
  if (result.status == 0) return result;
  require_tools();
  const std::string said = result.err.substr(0, result.err.find_last_not_of('\n') + 1);
  const bool crashed = result.status > 128 || said.find("Stack dump:") != std::string::npos;
  if (!crashed) throw Error(Status::bad_input, said);
  fail(Status::bad_input,
       "{}: {} gave up; its limits are {} CPU seconds, {} MiB of memory and the depth of its "
       "stack. Look for a macro, an #include or an unrolled loop that expands enormously, or for "
       "very deep nesting",
       source.string(), fs::path(stage[0]).filename().string(), limits.cpu_seconds,
       limits.mebibytes);
}

// Other options would let clang load plugins and write files.
void append_option(Command& command, const std::string& option) {
  static constexpr auto passed = std::to_array<std::string_view>(
      {"-w", "-Werror", "-cl-std=CL1.0", "-cl-std=CL1.1", "-cl-std=CL1.2", "-cl-mad-enable",
       "-cl-single-precision-constant", "-cl-no-signed-zeros", "-cl-unsafe-math-optimizations",
       "-cl-finite-math-only", "-cl-fast-relaxed-math"});
  // These allow, or ask for, nothing that would change the code.
  static constexpr auto ignored = std::to_array<std::string_view>(
      {"-cl-opt-disable", "-cl-denorms-are-zero", "-cl-fp32-correctly-rounded-divide-sqrt",
       "-cl-kernel-arg-info", "-cl-strict-aliasing"});
  const std::string flag = option.substr(0, 2);
  const bool has_value = (flag == "-D" || flag == "-I") && option.size() > 2;
  if (has_value || std::ranges::count(passed, option) != 0) {
    command.push_back(option);
  } else if (std::ranges::count(ignored, option) == 0) {
    fail(Status::bad_input,
         "unknown OpenCL build option '{}'; use -DNAME[=VALUE], -IFOLDER, -w, -Werror or one of "
         "OpenCL 1.2's -cl- options",
         option);
  }
}

Command clang_command(const fs::path& source, const std::vector<std::string>& options,
                      const fs::path& output) {
  Command command{clang, "-x", "cl", "-cl-std=CL1.2", "-Xclang", extensions};
  const auto add = [&](const Command& words) { std::ranges::copy(words, back_inserter(command)); };
  // This target has 32-bit pointers and a libclc without vendor instructions.
  add({"-target", "nvptx--", "-U__NVPTX__", "-U__PTX__"});
  add({"-D__HEDDLE__", "-D__OPENCL_VERSION__=120"});
  add({"-cl-kernel-arg-info", "-gline-tables-only", "-fdebug-compilation-dir=."});
  // The translator optimises, once the libraries are linked.
  add({"-O2", "-Xclang", "-disable-llvm-passes", "-emit-llvm"});
  add({"-fno-crash-diagnostics", "-c", "-o", output.string()});
  for (const std::string& option : options) append_option(command, option);
  // clang would take these for an option and for a file of options.
  const bool ambiguous = source.string().starts_with('-') || source.string().starts_with('@');
  command.push_back((ambiguous ? "." / source : source).string());
  return command;
}

}  // namespace

OpenclResult compile_opencl(const fs::path& source, const std::vector<std::string>& options) {
  read_file(source, max_opencl_source_bytes);  // Refuses a missing or oversized file.
  const TemporaryFolder scratch;
  const fs::path bitcode = scratch.path() / "source.bc";
  const ProcessResult parsed =
      run_stage(clang_command(source, options, bitcode), clang_limits, source);
  const ProcessResult translated =
      run_stage({translator_path().string(), bitcode.string(), builtins_path().string(), libclc},
                translator_limits, source);
  const bool quiet = std::ranges::count(options, "-w") != 0;
  return {.hsail = translated.out, .warnings = quiet ? "" : parsed.err + translated.err};
}

std::vector<OpenclTool> check_opencl_tools() {
  const std::string_view rebuild = "build or install Heddle again";
  return {check_program(clang, "clang-19"), check_program("prlimit", "util-linux"),
          check_file("libclc", libclc, "install the package libclc-19"),
          check_file("heddle-translator", translator_path(), rebuild),
          check_file("Heddle's builtins", builtins_path(), rebuild)};
}

}  // namespace heddle
