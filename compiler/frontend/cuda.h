// The CUDA front end: clang on both sides of a .cu file, with Heddle's headers.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "compiler/frontend/opencl.h"

namespace heddle {

// A folder laid out like a CUDA toolkit, with bin/nvcc, include and lib64.
std::filesystem::path cuda_folder();
// The runtime, in its lib64. A program that names this is a CUDA program.
inline constexpr std::string_view cuda_library = "libheddle-cuda.so";

// The device code of one .cu file. A host object carries it, and the runtime translates it.
struct CudaModule {
  struct Source {
    std::string name;  // As messages have it.
    std::string path;
    uint64_t checksum = 0;
  };

  std::string bitcode;
  bool is_relocatable = false;  // It is linked with a program's other such modules.
  std::vector<Source> sources{};

  // The texts of those sources that are still as they were compiled, by name.
  [[nodiscard]] std::map<std::string, std::string> texts() const;
};

std::string pack_cuda_module(const CudaModule& module);
// The stored form says how long it is. One that is damaged or of a later version is bad input.
CudaModule unpack_cuda_module(const char* bytes);

struct CudaOptions {
  std::vector<std::string> both{};  // clang's options for both sides, such as -D.
  std::vector<std::string> device{};
  std::vector<std::string> host{};
  bool relocatable = false;
};

// These two add clang's warnings to `warnings`. An error in the source is bad input.
CudaModule compile_cuda_device(const std::filesystem::path& source, const Target& target,
                               const CudaOptions& options, std::string& warnings);
void compile_cuda_host(const std::filesystem::path& source, const Target& target,
                       const CudaModule& module, const CudaOptions& options,
                       const std::filesystem::path& object, std::string& warnings);

// Links and translates modules. Of OpenCL's `build_options`, only those that need no source apply.
OpenclResult translate_cuda(const std::vector<std::string>& bitcodes,
                            const std::vector<std::string>& build_options = {});

// The HSAIL of a module's variables alone, which needs no other module.
std::string translate_cuda_variables(const std::string& bitcode);

}  // namespace heddle
