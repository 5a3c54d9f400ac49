// nvcc's command line.
#pragma once

#include <string>
#include <vector>

#include "compiler/frontend/cuda.h"

namespace heddle::cc {

using Words = std::vector<std::string>;

enum class Goal : uint8_t { program, objects, host_sources, device_link, library };

struct NvccOptions {
  Goal goal = Goal::program;
  std::string output;
  Words inputs;          // Files and -l options, in their order.
  std::string language;  // Of all sources, from -x.
  CudaOptions cuda;      // Its `both` and `host` serve C and C++ files too.
  std::string standard;  // As in -std=c++17.
  Words dependencies;    // -MD and its kind.
  Words linker;
  Words plugins;
  std::string host_compiler = "c++";
  bool uses_openmp = false;  // Only in C and C++ files, since clang's needs another library.
  bool verbose = false;
  std::string query;  // An option that only prints something, such as "version".
};

// One that is unknown, lacks its value or asks for what Heddle cannot make is bad input.
NvccOptions parse_nvcc_options(const Words& words);

}  // namespace heddle::cc
