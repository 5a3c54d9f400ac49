#include "compiler/frontend/cuda.h"

#include <fmt/ranges.h>

#include <regex>
#include <set>

#include "compiler/frontend/library_folder.h"
#include "compiler/frontend/tools.h"
#include "support/error.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/inputs.h"

namespace heddle {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

void append(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

// What to do about the parts of CUDA that clang refuses in its own words.
std::string advice_on(const std::string& errors) {
  static const std::regex library(
      R"('((thrust|cub|cuda|nvtx3?)/|cublas|cufft|curand|cusparse|cusolver|cudnn|cutlass|nccl|npp|nvrtc|nvml|nvToolsExt|mma\.h|cuda_(bf16|fp8|pipeline))[^']*' file not found)");
  static const std::regex launch("reference to __global__ function '[^']*' in __");
  if (std::regex_search(errors, library)) {
    return "\nHeddle does not have NVIDIA's libraries. Write that part as a kernel of your own, or "
           "do it on the host.";
  }
  if (std::regex_search(errors, launch)) {
    return "\nHeddle does not support <<<>>> in device code. Launch the kernel from the host, call "
           "it as a __device__ function, or use enqueue_kernel in OpenCL C.";
  }
  return "";
}

// nvcc also takes `<< <` and `>> >`, which some editors make of a launch's brackets.
std::string with_launches_joined(std::string text) {
  static const std::regex launch(R"(([\w>)][ \t]*)<<( +)<([^;]{1,500}?)>( *)>( *)>(\s*\())");
  const std::string original = text;
  for (std::sregex_iterator found(original.begin(), original.end(), launch), end; found != end;
       ++found) {
    const auto start = static_cast<size_t>(found->position());
    if (original.substr(0, start + 1).ends_with("operator")) continue;
    text.replace(start, static_cast<size_t>(found->length()), found->format("$1<<<$2$3$4$5>>>$6"));
  }
  return text;
}

// The options that make clang read these files with their launches joined.
Words joining_launches(const std::set<std::string>& files, const fs::path& scratch) {
  Words words;
  for (const std::string& file : files) {
    const std::string text = read_file(file, SIZE_MAX);
    const std::string joined = with_launches_joined(text);
    if (joined == text) continue;
    const fs::path copy = scratch / fmt::format("joined{}", words.size());
    write_file(copy, joined);
    append(words, {"-Xclang", "-remap-file", "-Xclang", file + ';' + copy.string()});
  }
  return words;
}

// The source and its own headers, once clang has run.
std::set<std::string> files_read(const fs::path& source, const fs::path& scratch) {
  std::set<std::string> files = opencl::note_headers(scratch / "headers");
  files.insert(opencl::as_operand(source));
  return files;
}

// `side` holds the options of one side, and its output.
std::string run_clang_on(const fs::path& source, const Target& target, const CudaOptions& options,
                         const Words& side, const fs::path& scratch) {
  // An installed toolkit would change how clang launches kernels, so it must find none.
  Words words{"-x", "cuda", "--cuda-path=/nonexistent", "-nocudainc", "-nocudalib"};
  append(words, {"--cuda-gpu-arch=sm_70", "-Wno-unknown-cuda-version"});
  append(words, {"-Xclang", "-target-sdk-version=10.1", "-fno-crash-diagnostics"});
  append(words, {"-isystem", cuda_folder() / "include", "-include", "cuda_runtime.h"});
  append(words, {"-D__HEDDLE__", "-D__CUDACC__", "-D__NVCC__", "-D__CUDACC_VER_MAJOR__=11",
                 "-D__CUDACC_VER_MINOR__=8", "-D__CUDACC_VER_BUILD__=0"});
  // nvcc and GCC allow all this, and CUDA programs rely on it.
  append(words, {"-std=gnu++17", "-fno-strict-return", "-fno-strict-aliasing", "-Wno-register",
                 "-Wno-c++11-narrowing", "-Wno-reserved-user-defined-literal",
                 "-Wno-vla-cxx-extension", "-Wno-error=non-pod-varargs"});
  // Both sides must agree on the names that make static kernels unique.
  const std::string identity =
      fmt::format("{} {}", fs::absolute(source).string(), fmt::join(options.both, " "));
  append(words, {"-fuse-cuid=none", "-Xclang", fmt::format("-cuid={}", checksum_of(identity))});
  if (target.plugin_opcodes != 0) {
    write_file(scratch / "plugins.h", opencl::plugin_declarations(target, "__device__"));
    append(words, {"-include", scratch / "plugins.h"});
  }
  append(words, options.both);
  append(words, side);
  append(words, {"-Xclang", "-header-include-file", "-Xclang", scratch / "headers"});
  words.push_back(opencl::as_operand(source));
  for (bool is_first = true;; is_first = false) {
    try {
      return opencl::run_clang(words, source, opencl::Language::cuda).err;
    } catch (const Error& error) {
      const Words joining =
          is_first ? joining_launches(files_read(source, scratch), scratch) : Words{};
      if (joining.empty()) throw Error(error.status(), error.what() + advice_on(error.what()));
      append(words, joining);
    }
  }
}

}  // namespace

fs::path cuda_folder() { return opencl::libexec_folder() / "cuda"; }

CudaModule compile_cuda_device(const fs::path& source, const Target& target,
                               const CudaOptions& options, std::string& warnings) {
  const TemporaryFolder scratch;
  const fs::path bitcode = scratch.path() / "device.bc";

  // The translator optimises, and finds parameters' names and types in the debugging information.
  Words side{"--cuda-device-only", "-O2", "-Xclang", "-disable-llvm-passes", "-emit-llvm", "-c"};
  append(side, {"-Xclang", "-debug-info-kind=constructor", "-fno-discard-value-names"});
  append(side, {"-fdebug-compilation-dir=.", "-Xclang", "-dwarf-version=4"});
  for (const fs::path& folder :
       {cuda_folder() / "include", scratch.path(), fs::path("/usr/include"), fs::path("/usr/lib"),
        fs::path("/usr/bin"), fs::path("/lib")}) {
    side.push_back(fmt::format("-fdebug-prefix-map={}/={}/", folder.string(), library_folder));
  }
  append(side, {"-ffp-contract=on", "-fno-strict-float-cast-overflow", "-fno-builtin-printf"});
  append(side, {"-o", bitcode});
  if (options.relocatable) side.emplace_back("-fgpu-rdc");
  append(side, options.device);
  warnings += run_clang_on(source, target, options, side, scratch.path());

  CudaModule module{read_file(bitcode, SIZE_MAX), options.relocatable};
  for (const std::string& name : files_read(source, scratch.path())) {
    module.sources.push_back({name, fs::absolute(name), checksum_of(read_file(name, SIZE_MAX))});
  }
  return module;
}

void compile_cuda_host(const fs::path& source, const Target& target, const CudaModule& module,
                       const CudaOptions& options, const fs::path& object, std::string& warnings) {
  const TemporaryFolder scratch;
  const fs::path packed = scratch.path() / "module";
  write_file(packed, pack_cuda_module(module));
  Words side{"--cuda-host-only", "-Xclang", "-fcuda-include-gpubinary", "-Xclang", packed};
  append(side, options.host);
  if (!options.relocatable) {
    append(side, {"-c", "-o", object});
    warnings += run_clang_on(source, target, options, side, scratch.path());
    return;
  }
  // clang has such an object register itself through a function of its own, which NVIDIA's device
  // linker writes. Heddle links device code as the program starts, so one function serves all.
  const fs::path text = scratch.path() / "host.ll";
  append(side, {"-fgpu-rdc", "-S", "-emit-llvm", "-o", text});
  warnings += run_clang_on(source, target, options, side, scratch.path());
  static const std::regex own_function("__cudaRegisterLinkedBinary__nv_[0-9a-f]+");
  write_file(text, std::regex_replace(read_file(text, SIZE_MAX), own_function,
                                      "__heddleRegisterLinkedBinary"));
  opencl::run_clang({"-O2", "-Xclang", "-disable-llvm-passes", "-fPIC", "-c", text, "-o", object},
                    source, opencl::Language::cuda);
}

OpenclResult translate_cuda(const Words& bitcodes, const Words& build_options) {
  OpenclResult program{.hsail = "", .warnings = "", .modules = bitcodes};
  for (const std::string& option : build_options) {
    if (option == "-cl-opt-disable") {
      program.modes.emplace_back("=unoptimised");
    } else if (option == "-cl-fast-relaxed-math" || option == "-cl-unsafe-math-optimizations") {
      program.modes.emplace_back("=fast-math");
    } else if (option.starts_with("-D") || option.starts_with("-U") || option.starts_with("-I") ||
               option == "-cl-single-precision-constant") {
      fail(Status::bad_input,
           "the build option {} comes too late for a CUDA program, whose source is compiled "
           "already; give -D, -U and -I to `heddle cc`",
           option);
    }
  }
  program.hsail = translate_rolled(program, {});
  return program;
}

std::string translate_cuda_variables(const std::string& bitcode) {
  return translate_rolled({"", "", {bitcode}, {"=variables"}}, {});
}

}  // namespace heddle
