#include "tb/sim/model/build.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <future>
#include <sstream>

#include "support/cache.h"
#include "support/embedded_file.h"
#include "support/error.h"
#include "support/files.h"
#include "support/process.h"

namespace heddle {

std::span<const EmbeddedFile> model_shim();

namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

Words operator+(Words left, const Words& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

// Tells the shim of a broken assertion.
constexpr std::string_view assertions =
    R"v(`define HEDDLE_ASSERT(name, holds) always @(posedge clk) if (!rst && !(holds)) )v"
    R"v($c("extern thread_local const char* heddle_broken; heddle_broken = \"", `"name`", "\";");)v"
    "\n";

// Verilator writes the code of each instance anew, and several cores' worth overflows the host's
// caches. If no tile's input is replaced by what drives it, and statements keep their order, the
// copies are the same and g++ folds them into one.
std::string directives_for(const std::vector<VerilogFile>& files) {
  std::string text = "`verilator_config\n";
  const auto tile = std::ranges::find(files, "heddle_tile.v", &VerilogFile::name);
  const auto top = std::ranges::find(files, "heddle_gpu.v", &VerilogFile::name);
  if (top == files.end() || top->text.find(" u_c1_tile ") == std::string::npos) return text;
  text += "no_inline -module \"heddle_tile\"\n";
  std::istringstream lines(tile->text);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("  input ") || line.ends_with(" clk,")) continue;
    const std::string name = line.substr(line.rfind(' ') + 1);
    text += fmt::format("public_flat_rd -module \"heddle_tile\" -var \"{}\"\n",
                        name.substr(0, name.find(',')));
  }
  return text;
}

std::string ports_of(const std::string& header) {
  std::string ports;
  std::istringstream lines(header);
  // A port is declared as `VL_IN8(&name,msb,lsb);` or `VL_OUTW(&name,msb,lsb,words);`.
  for (std::string line; std::getline(lines, line);) {
    if (line.find(" VL_IN") == std::string::npos && line.find(" VL_OUT") == std::string::npos)
      continue;
    std::istringstream fields(line.substr(line.find('&') + 1));
    std::string name;
    int msb = 0;
    std::getline(fields, name, ',') >> msb;
    ports += fmt::format("PORT({}, {})\n", name, msb + 1);
  }
  return ports;
}

// Calls the tools directly and by relative names, since make cannot take a path with spaces.
class Builder {
 public:
  Builder(const std::vector<VerilogFile>& files, const std::string& top,
          const ModelOptions& options)
      : files_(files),
        options_(options),
        waves_(!options.wave.empty()),
        covers_(!options.coverage.empty()) {
    // Splitting long functions keeps g++'s time in proportion to the design.
    verilate_ = Words{"verilator", "--cc", "--prefix", "Vdesign", "--top-module", top} +
                Words{"--Mdir", ".", "-O3", "--x-assign", "fast", "--noassert"} +
                Words{"--output-split", "0", "--output-split-cfuncs", "3000"} +
                Words{"-Wno-fatal", "-Wno-lint", "-Wno-style"};
    // These passes would treat each core differently, and gain nothing with one.
    verilate_ = verilate_ + Words{"-fno-table", "-fno-split", "-fno-reorder", "directives.vlt"};
    verilate_.emplace_back("assertions.vh");
    // By default Verilator leaves out signals as wide as a register of 16 lanes.
    if (waves_) verilate_ = verilate_ + Words{"--trace-fst", "--trace-max-width", "4096"};
    if (covers_) verilate_.emplace_back("--coverage-line");
    compile_ = {"g++", "-std=c++17", "-w", "-fPIC", "-fvisibility=hidden"};
    compile_.push_back(fmt::format("-DVM_TRACE={:d}", waves_));
    compile_.push_back(fmt::format("-DVM_COVERAGE={:d}", covers_));
  }

  fs::path library() {
    std::string key =
        fmt::format("{}\n{}\n{}\n{}\n{}", tools_key(), fmt::join(verilate_, " "),
                    fmt::join(hot_, " "), fmt::join(cold_, " "), model_shim()[0].text);
    for (const VerilogFile& file : files_) key += fmt::format("\n{}\n{}", file.name, file.text);
    const auto fill = [&](const fs::path& folder) { build(folder); };
    return cached("model", key, fill, options_.interrupt) / "model.so";
  }

 private:
  [[nodiscard]] std::string tools_key() const {
    const char* root = std::getenv("VERILATOR_ROOT");
    return fmt::format("{}\n{}\n{}\n{}", program_fingerprint("verilator"),
                       program_fingerprint("g++"), root == nullptr ? "" : root,
                       fmt::join(compile_, " "));
  }

  std::string run(const Words& command, const fs::path& folder) const {
    const auto interrupted = [&] { return options_.interrupt != nullptr && *options_.interrupt; };
    const ProcessResult result = interrupted() ? ProcessResult{} : run_process(command, folder);
    if (interrupted() || result.status == 128 + SIGINT) {
      fail(Status::failure, "interrupted while building the model");
    }
    if (result.status != 0) {
      fail(Status::failure, "cannot build the model: {} ended with status {}\n{}", command[0],
           result.status, result.err.substr(0, 4000));
    }
    return result.out;
  }

  // Compiles the sources as one translation unit, since each would parse the same long headers.
  void compile(const std::string& unit, const Words& sources, const Words& flags,
               const fs::path& folder) const {
    std::string text;
    for (const std::string& source : sources) text += fmt::format("#include \"{}\"\n", source);
    write_file(folder / (unit + ".cpp"), text);
    run(compile_ + flags + Words{"-I", include_, "-I", include_ + "/vltstd", "-c", unit + ".cpp"},
        folder);
  }

  [[nodiscard]] fs::path runtime() const {
    Words sources{"verilated.cpp", "verilated_threads.cpp"};
    if (waves_) sources.emplace_back("verilated_fst_c.cpp");
    if (covers_) sources.emplace_back("verilated_cov.cpp");
    const auto fill = [&](const fs::path& folder) { compile("runtime", sources, {"-O1"}, folder); };
    return cached("runtime", tools_key(), fill, options_.interrupt) / "runtime.o";
  }

  void build(const fs::path& entry) {
    if (options_.announce)
      options_.announce("Building the model with Verilator; later runs reuse it.");
    const TemporaryFolder work(entry);
    const fs::path& folder = work.path();
    std::string root = run({"verilator", "--getenv", "VERILATOR_ROOT"}, folder);
    include_ = root.erase(root.find_last_not_of('\n') + 1) + "/include";
    std::future<fs::path> runtime_object =
        std::async(std::launch::async, [&] { return runtime(); });

    Words names;
    for (const VerilogFile& file : files_) {
      write_file(folder / file.name, file.text);
      names.push_back(file.name);
    }
    write_file(folder / "directives.vlt", directives_for(files_));
    write_file(folder / "assertions.vh", assertions);
    run(verilate_ + names, folder);

    // Verilator marks the files that run only once, at start-up.
    Words hot;
    Words cold;
    for (const fs::directory_entry& file : fs::directory_iterator(folder)) {
      const std::string name = file.path().filename();
      if (!name.ends_with(".cpp")) continue;
      (name.ends_with("__Slow.cpp") || name.ends_with("__Syms.cpp") ? cold : hot).push_back(name);
    }
    std::ranges::sort(hot);
    hot.emplace_back("shim.cpp");
    write_file(folder / "shim.cpp", model_shim()[0].text);
    write_file(folder / "ports.inc", ports_of(read_file(folder / "Vdesign.h", SIZE_MAX)));
    std::future<void> cold_unit =
        std::async(std::launch::async, [&] { compile("cold", cold, cold_, folder); });
    compile("hot", hot, hot_, folder);
    cold_unit.get();

    Words link{"g++",         "-shared", "-Wl,--wrap=abort", "-o",
               "../model.so", "hot.o",   "cold.o",           runtime_object.get()};
    if (waves_) link.emplace_back("-lz");
    // Newer versions of Verilator bring no LZ4 of their own.
    if (waves_ && !fs::exists(include_ + "/gtkwave/lz4.c")) link.emplace_back("-llz4");
    run(link, folder);
  }

  const std::vector<VerilogFile>& files_;
  const ModelOptions& options_;
  bool waves_;
  bool covers_;
  Words verilate_;
  Words compile_;
  // -O2 simulates about a fifth faster than -O1, which is not worth its build time with a wave.
  Words hot_{options_.quick_build ? "-Og" : waves_ || covers_ ? "-O1" : "-O2"};
  Words cold_{"-O0"};
  std::string include_;
};

}  // namespace

fs::path model_library(const std::vector<VerilogFile>& files, const std::string& top,
                       const ModelOptions& options) {
  return Builder(files, top, options).library();
}

}  // namespace heddle
