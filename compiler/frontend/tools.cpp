#include "compiler/frontend/tools.h"

#include <fmt/ranges.h>

#include <filesystem>
#include <fstream>
#include <iomanip>
#include <sstream>
#include <string_view>

#include "compiler/frontend/opencl.h"
#include "isa/plugin_instructions.h"
#include "support/error.h"
#include "support/inputs.h"
#include "support/installation.h"

namespace heddle {
namespace {

namespace fs = std::filesystem;
using Command = std::vector<std::string>;

// The translator reads the bitcode of its own version of LLVM, under whatever name clang has here.
const std::string& clang_program() {
  static const std::string program = [] {
    for (const char* name : {"clang-" HEDDLE_LLVM_VERSION, HEDDLE_CLANG, "clang"}) {
      if (!find_program(name).empty()) return name;
    }
    return "clang-" HEDDLE_LLVM_VERSION;
  }();
  return program;
}

struct Limits {
  int cpu_seconds;
  size_t mebibytes;
};
constexpr Limits clang_limits{.cpu_seconds = 10, .mebibytes = 768};
constexpr Limits cuda_limits{.cpu_seconds = 600, .mebibytes = 8192};
constexpr Limits translator_limits{.cpu_seconds = 120, .mebibytes = 4096};

fs::path translator_path() {
  static const fs::path path = helper_path("heddle-translator");
  return path;
}

fs::path builtins_path() { return translator_path().replace_filename("builtins.bc"); }
fs::path libclc_path() { return translator_path().replace_filename("libclc.bc"); }

OpenclTool check_file(const std::string& name, const fs::path& path, std::string_view remedy) {
  if (fs::exists(path)) return {name, true, path.string()};
  return {name, false, fmt::format("{} is missing; {}", path.string(), remedy)};
}

OpenclTool check_program(const std::string& name, const std::string& program, std::string_view mark,
                         std::string_view remedy) {
  if (find_program(program).empty())
    return {name, false, fmt::format("it is not on PATH; install {}", remedy)};
  const ProcessResult result = run_process({program, "--version"});
  const std::string version = result.out.substr(0, result.out.find('\n'));
  if (result.status == 0 && version.find(mark) != std::string::npos) return {name, true, version};
  return {name, false,
          fmt::format("{} is another version, or fails to run; install {}", program, remedy)};
}

void require_tools() {
  for (const OpenclTool& tool : check_opencl_tools()) {
    if (!tool.found)
      fail(Status::failure, "compiling a kernel needs {}: {}", tool.name, tool.detail);
  }
}

// A stage exits with 1 once it has said what is wrong with the source.
ProcessResult run_stage(const Command& stage, const Limits& limits, const std::string& source) {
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
       source, fs::path(stage[0]).filename().string(), limits.cpu_seconds, limits.mebibytes);
}

}  // namespace

fs::path opencl::libexec_folder() { return translator_path().parent_path(); }

std::string opencl::as_operand(const fs::path& source) {
  // clang would take these for an option and for a file of options.
  const bool ambiguous = source.string().starts_with('-') || source.string().starts_with('@');
  return ambiguous ? "." / source : source;
}

// clang lists a header on each line, as it would stand between the quotes of a string.
std::set<std::string> opencl::note_headers(const fs::path& list) {
  std::set<std::string> headers;
  std::ifstream lines(list);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream('"' + line + '"') >> std::quoted(line);
    if (!line.starts_with(list.parent_path().string()) && headers.insert(line).second)
      note_input(line);
  }
  return headers;
}

// Each function has the line of its call.
std::string opencl::plugin_declarations(const Target& target, std::string_view qualifier) {
  std::string text =
      fmt::format("#pragma clang system_header\ntypedef unsigned uint;\n#define __AS(type, x) {}\n",
                  qualifier.empty() ? "__builtin_astype(x, type)" : "__builtin_bit_cast(type, x)");
  for (const PluginInstruction& added : plugin_instructions()) {
    if (!target.has(added.row)) continue;
    Command parameters;
    Command operands(3, "0");
    for (size_t i = 1; i < added.types.size(); ++i) {
      parameters.push_back(fmt::format("{} __{}", added.types[i], i));
      operands[i - 1] = fmt::format("__AS(uint, __{})", i);
    }
    text += fmt::format(
        "#define heddle_{0} 1\n"
        "{4} uint __plugin_{0}(uint, uint, uint) __asm__(\"hsail heddle_{0}_b32\");\n"
        "static inline {4} __attribute__((nodebug)) {1} {0}({2}) {{ return "
        "__AS({1}, __plugin_{0}({3})); }}\n",
        added.name, added.types[0], fmt::join(parameters, ", "), fmt::join(operands, ", "),
        qualifier);
  }
  return text;
}

ProcessResult opencl::run_clang(const Command& arguments, const std::string& name,
                                Language language) {
  Command command{clang_program()};
  command.insert(command.end(), arguments.begin(), arguments.end());
  return run_stage(command, language == Language::cuda ? cuda_limits : clang_limits, name);
}

ProcessResult opencl::run_translator(const Command& modules, const std::string& name) {
  Command command{translator_path().string(), builtins_path().string(), libclc_path().string()};
  command.insert(command.end(), modules.begin(), modules.end());
  return run_stage(command, translator_limits, name);
}

std::vector<fs::path> opencl_compiler_files() {
  return {translator_path(), builtins_path(), libclc_path()};
}

std::vector<OpenclTool> check_opencl_tools() {
  const std::string_view rebuild = "build or install Heddle again";
  return {check_program("clang-" HEDDLE_LLVM_VERSION, clang_program(),
                        "version " HEDDLE_LLVM_VERSION ".", "clang " HEDDLE_LLVM_VERSION),
          check_program("prlimit", "prlimit", "", "util-linux"),
          check_file("libclc", libclc_path(), rebuild),
          check_file("heddle-translator", translator_path(), rebuild),
          check_file("Heddle's builtins", builtins_path(), rebuild)};
}

}  // namespace heddle
