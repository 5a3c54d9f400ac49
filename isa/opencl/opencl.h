// The OpenCL C front end. clang and the translator run as child processes, so this library links
// no LLVM.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

namespace heddle {

inline constexpr size_t max_opencl_source_bytes = size_t{4} << 20;

struct OpenclResult {
  std::string hsail;     // A `$full:$small` module with one kernel for each of the source's.
  std::string warnings;  // clang's, ready to print; empty if there are none.
};

// Compiles OpenCL C 1.2. `options` are clBuildProgram's, one word each: -DNAME[=VALUE], -IFOLDER,
// -cl-*, -w and -Werror. A source error or an unsupported feature is bad input.
OpenclResult compile_opencl(const std::filesystem::path& source,
                            const std::vector<std::string>& options = {});

// One of the programs and libraries that compile_opencl needs.
struct OpenclTool {
  std::string name;
  bool found = false;
  std::string detail;  // Its version or path, or else how to get it.
};

std::vector<OpenclTool> check_opencl_tools();

}  // namespace heddle
