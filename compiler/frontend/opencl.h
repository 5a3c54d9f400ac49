// The OpenCL C front end. clang and the translator run as child processes, so this library links
// no LLVM, and any number of threads may call it at once.
//
// A source error or an unsupported feature is bad input, and its message is the build log.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/frontend/options.h"
#include "isa/target.h"

namespace heddle {

inline constexpr size_t max_opencl_source_bytes = size_t{4} << 20;

struct OpenclResult {
  std::string hsail;     // A `$full:$small` module with one kernel for each of the source's.
  std::string warnings;  // Ready to print; empty if there are none.
  std::vector<std::string> modules{};  // What it was translated from.
  std::vector<std::string> modes{};    // And the translator's options.
};

// Compiles a file of OpenCL C 1.2. `options` are clBuildProgram's, one word each.
// The headers that it includes are noted as inputs.
OpenclResult compile_opencl(const std::filesystem::path& source, const Target& target,
                            const std::vector<std::string>& options = {});

// Source that a program holds in memory. Messages and `#include`s know it by its name.
struct OpenclText {
  std::string name;
  std::string text;
};

struct OpenclObject {
  std::string bytes;  // A stored format with a version, for CL_PROGRAM_BINARIES.
  std::string warnings;
};

// An `#include` looks among the headers, of which the first of a name wins, then in the -I
// folders, and then in the current folder.
OpenclObject compile_opencl_object(const OpenclText& source, const Target& target,
                                   const std::vector<std::string>& options = {},
                                   const std::vector<OpenclText>& headers = {});

// These two take the bytes of objects and libraries. Only a program must define all that it uses.
std::string link_opencl_library(const std::vector<std::string>& objects);
OpenclResult link_opencl_program(const std::vector<std::string>& objects);

// The HSAIL of the same program, in which these kernels' loops are not partly unrolled.
std::string translate_rolled(const OpenclResult& program, const std::vector<std::string>& kernels);

enum class OpenclObjectKind : uint8_t { compiled, library };

// Nothing for bytes that are neither, are damaged or are of a later version.
std::optional<OpenclObjectKind> opencl_object_kind(std::string_view bytes);

// One of the programs and libraries that the front end needs.
struct OpenclTool {
  std::string name;
  bool found = false;
  std::string detail;  // Its version or path, or else how to get it.
};

// clang comes first.
std::vector<OpenclTool> check_opencl_tools();

// The parts of the compiler that are neither clang nor in this library.
std::vector<std::filesystem::path> opencl_compiler_files();

}  // namespace heddle
