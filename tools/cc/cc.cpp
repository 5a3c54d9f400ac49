#include "tools/cc/cc.h"

#include <cstdio>
#include <set>

#include "gen/config/load.h"
#include "support/error.h"
#include "support/files.h"
#include "support/process.h"
#include "tools/cc/nvcc_options.h"

namespace heddle {
namespace cc {
namespace {

namespace fs = std::filesystem;

constexpr const char* usage = R"(Build a CUDA program, for `heddle exec`
Usage: heddle cc [OPTIONS] FILE... [-o PROGRAM]

FILE is a .cu, .cpp or .c file, an object or a library. The options are nvcc's:
  -c  -o FILE  -I DIR  -D NAME[=VALUE]  -U NAME  -O LEVEL  -g  -std=c++17  -x cu
  -l NAME  -L DIR  -shared  -lib  -Xcompiler OPTIONS  -Xlinker OPTIONS  -ccbin COMPILER
  --use_fast_math  -fmad=false  -rdc=true  -dc  -dlink  -MD  -MF FILE  -v
-arch, -gencode, -Xptxas, -G, -lcudart, -lcuda and their kind change nothing. Heddle adds:
  --plugin FILE.cpp   Let kernels call the plugin's instructions
  --print-folder      Print the folder that stands for a toolkit, with bin/nvcc, include and lib64
)";

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

class Build {
 public:
  explicit Build(NvccOptions options) : options_(std::move(options)) {
    if (!options_.plugins.empty()) target_ = load_config("fermi", {}, options_.plugins).target();
  }

  void run() {
    if (options_.verbose) describe_toolkit();
    const auto sources = std::ranges::count_if(
        options_.inputs, [&](const std::string& input) { return !language_of(input).empty(); });
    if (options_.inputs.empty()) fail(Status::bad_input, "name a file to compile\n\n{}", usage);
    for (const std::string& input : options_.inputs) check(input);
    if (options_.goal == Goal::objects) {
      if (sources == 0 || (sources > 1 && !options_.output.empty()))
        fail(Status::bad_input, "-c needs a source file, and with -o just one");
      for (const std::string& input : options_.inputs) {
        if (!language_of(input).empty())
          compile(input, output_or(fs::path(input).filename().replace_extension(".o")));
      }
    } else if (options_.goal == Goal::host_sources) {
      for (const std::string& input : options_.inputs) write_host_source(input);
    } else if (options_.goal == Goal::device_link) {
      // Device code is linked as the program starts, so the object of this step is empty.
      start({options_.host_compiler, "-x", "c", "-c", "/dev/null", "-o", output_or("a_dlink.o")});
    } else {
      link();
    }
  }

 private:
  [[nodiscard]] std::string output_or(const fs::path& otherwise) const {
    return options_.output.empty() ? otherwise.string() : options_.output;
  }

  // Empty for what is no source.
  [[nodiscard]] std::string language_of(const fs::path& input) const {
    static const std::set<std::string> cxx{".cpp", ".cc", ".cxx", ".C"};
    if (input.string().starts_with("-l") || input.extension() == ".o" || input.extension() == ".a")
      return "";
    if (!options_.language.empty()) return options_.language;
    if (has_extension(input, ".cu")) return "cu";
    return cxx.contains(input.extension()) ? "c++" : input.extension() == ".c" ? "c" : "";
  }

  void check(const std::string& input) const {
    std::error_code ignored;
    if (input.starts_with("-l")) return;
    if (!fs::exists(input, ignored)) fail(Status::bad_input, "{}: there is no such file", input);
    if (fs::equivalent(input, options_.output, ignored) ||
        (fs::exists(options_.output, ignored) && has_extension(options_.output, ".cu")))
      fail(Status::bad_input, "-o would overwrite {}; name another file", options_.output);
  }

  [[nodiscard]] static Words libraries() {
    const std::string folder = cuda_folder() / "lib64";
    return {"-L" + folder, "-Xlinker", "-rpath=" + folder, "-lheddle-cuda"};
  }

  // CMake learns from these lines, as nvcc prints them, where the toolkit is and how it links.
  static void describe_toolkit() {
    const std::string top = cuda_folder();
    fmt::print(stderr,
               "#$ TOP={0}\n#$ NVVMIR_LIBRARY_DIR={0}/nvvm/libdevice\n#$ INCLUDES={1}\n"
               "#$ LIBRARIES={2}\n#$ heddle cc -arch compute_70\n",
               top, shell_command({"-I" + top + "/include"}), shell_command({libraries()[0]}));
  }

  void start(const Words& command) const {
    if (options_.verbose) fmt::print(stderr, "#$ {}\n", shell_command(command));
    const ProcessResult result = run_process(command);
    fmt::print("{}", result.out);
    fmt::print(stderr, "{}", result.err);
    if (result.status != 0) fail(Status::bad_input, "{} failed, as reported above", command[0]);
  }

  void compile(const std::string& source, const std::string& object) {
    const std::string language = language_of(source);
    CudaOptions own = options_.cuda;
    if (language != "c" && !options_.standard.empty()) own.both.push_back(options_.standard);
    if (language != "cu") {
      if (options_.uses_openmp) own.host.emplace_back("-fopenmp");
      return start(
          Words{options_.host_compiler, "-x", language, "-isystem", cuda_folder() / "include"} +
          own.both + own.host + options_.dependencies + Words{"-c", source, "-o", object});
    }
    // GCC has omp.h, and gives `malloc` in it an argument that clang does not know.
    const std::string gcc = run_process({options_.host_compiler, "-print-file-name=include"}).out;
    own.both = own.both +
               Words{"-idirafter", gcc.substr(0, gcc.find('\n')), "-D__malloc__(...)=__malloc__"};
    own.host = own.host + options_.dependencies;
    if (!options_.dependencies.empty() && std::ranges::count(options_.dependencies, "-MF") == 0)
      own.host = own.host + Words{"-MF", fs::path(object).replace_extension(".d")};
    if (!options_.dependencies.empty() && std::ranges::count(options_.dependencies, "-MT") == 0)
      own.host = own.host + Words{"-MT", object};
    std::string warnings;
    const CudaModule module = compile_cuda_device(source, target_, own, warnings);
    if (own.relocatable) {
      relocatable_.push_back(module.bitcode);
    } else {
      translate_cuda({module.bitcode});  // For its errors. The program does it again for its core.
    }
    // clang reads all of the source on each side, and would give most warnings twice.
    warnings.clear();
    compile_cuda_host(source, target_, module, own, object, warnings);
    fmt::print(stderr, "{}", warnings);
  }

  // For any C++ compiler to make an object of.
  void write_host_source(const fs::path& source) {
    if (options_.cuda.relocatable) fail(Status::bad_input, "-cuda does not go with -rdc");
    const TemporaryFolder scratch;
    options_.cuda.host =
        options_.cuda.host + Words{"-S", "-g0", "-fno-addrsig", "-Qunused-arguments"};
    compile(source, scratch.path() / "host.s");
    write_file(output_or(source.filename().concat(".cpp.ii")),
               fmt::format("asm(R\"heddle(\n{})heddle\");\n",
                           read_file(scratch.path() / "host.s", SIZE_MAX)));
  }

  void link() {
    const TemporaryFolder scratch;
    Words parts;
    bool has_all_sources = true;
    for (const std::string& input : options_.inputs) {
      const bool is_source = !language_of(input).empty();
      parts.push_back(is_source
                          ? (scratch.path() /
                             fmt::format("{}-{}.o", fs::path(input).stem().string(), parts.size()))
                                .string()
                          : input);
      if (is_source) compile(input, parts.back());
      has_all_sources &= is_source || input == "-lm";
    }
    if (options_.goal == Goal::library) return start(Words{"ar", "rcs", output_or("a.a")} + parts);
    if (has_all_sources && !relocatable_.empty()) translate_cuda(relocatable_);
    start(Words{options_.host_compiler} + parts + Words{"-o", output_or("a.out")} + libraries() +
          options_.linker);
  }

  NvccOptions options_;
  Target target_;
  Words relocatable_;
};

}  // namespace
}  // namespace cc

void cc_command(const std::vector<std::string>& words, const std::string& version) {
  const cc::NvccOptions options = cc::parse_nvcc_options(words);
  if (options.query == "help") return fmt::print("{}", cc::usage);
  if (options.query == "print-folder") return fmt::print("{}\n", cuda_folder().string());
  if (options.query == "version") {
    // Build systems look for the words of the second line.
    return fmt::print(
        "heddle cc {}\nIt stands in for nvcc: NVIDIA (R) Cuda compiler driver, release 11.8, "
        "V11.8.0\n",
        version);
  }
  cc::Build(options).run();
}

}  // namespace heddle
