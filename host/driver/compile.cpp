#include "host/driver/compile.h"

#include "compiler/finalizer/finalizer.h"
#include "compiler/frontend/cuda.h"
#include "compiler/frontend/unrolling.h"
#include "compiler/hsail/brig.h"
#include "support/error.h"
#include "support/files.h"
#include "support/inputs.h"

namespace heddle {
namespace {

namespace fs = std::filesystem;

constexpr size_t max_input_bytes = size_t{64} << 20;

CodeObject object_of_source(const fs::path& path, const CompileOptions& options,
                            const Target& target) {
  std::vector<std::string> words;
  words.reserve(options.defines.size() + options.include_folders.size());
  for (const std::string& define : options.defines) words.push_back("-D" + define);
  for (const std::string& folder : options.include_folders) words.push_back("-I" + folder);
  std::vector<std::string> modes;
  if (options.unoptimised) modes.emplace_back("-cl-opt-disable");
  OpenclResult result;
  if (has_extension(path, ".cu")) {
    std::string warnings;
    result = translate_cuda({compile_cuda_device(path, target, {.both = words}, warnings).bitcode},
                            modes);
    result.warnings = warnings;
  } else {
    words.insert(words.end(), modes.begin(), modes.end());
    result = compile_opencl(path, target, words);
  }
  if (options.warn && !result.warnings.empty()) options.warn(result.warnings);
  return finalize_opencl(result, path.string(), target);
}

}  // namespace

bool is_kernel_source(const fs::path& path) {
  return has_extension(path, ".cl") || has_extension(path, ".cu");
}

CodeObject compile_file(const fs::path& path, const CompileOptions& options, const Target& target) {
  const std::string name = path.string();
  const std::string bytes = read_file(path, max_input_bytes);
  note_input(path);
  const bool stored = is_code_object(bytes);
  if (!stored && is_kernel_source(path)) return object_of_source(path, options, target);
  if (!stored && !has_extension(path, ".hsail") && !has_extension(path, ".brig")) {
    fail(Status::bad_input,
         "{} is not a code object, and does not end in .cl, .cu, .hsail or .brig", name);
  }
  if (!options.defines.empty() || !options.include_folders.empty()) {
    fail(Status::bad_input, "-D and -I apply only to OpenCL C and CUDA, which {} is not", name);
  }
  if (stored) return load_code_object(bytes, name, target);
  return finalize(has_extension(path, ".brig") ? hsail::disassemble_brig(bytes, name) : bytes, name,
                  target);
}

}  // namespace heddle
