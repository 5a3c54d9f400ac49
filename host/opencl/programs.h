#pragma once

#include <mutex>
#include <optional>

#include "compiler/frontend/opencl.h"
#include "host/opencl/platform.h"
#include "host/service/protocol.h"
#include "isa/code_object.h"

namespace heddle::icd {

// What a successful build or link made. Commands use it unlocked.
class Executable {
 public:
  Executable(CodeObject object, SourceTexts sources)
      : object_(std::move(object)), sources_(std::move(sources)) {}
  Executable(const Executable&) = delete;
  Executable& operator=(const Executable&) = delete;
  ~Executable();

  [[nodiscard]] const CodeObject& object() const { return object_; }
  // The number by which the core knows it. It is loaded for its first launch.
  uint32_t loaded();

 private:
  CodeObject object_;
  SourceTexts sources_;
  std::mutex mutex_;
  std::optional<uint32_t> number_;
};

struct ClProgram : Handled<cl_program, CL_INVALID_PROGRAM> {
  struct Binary {
    cl_program_binary_type type = CL_PROGRAM_BINARY_TYPE_NONE;
    std::string bytes{};
    Ref<Executable> executable{};
    // What an object or library was compiled from, for reports. Names may repeat.
    std::vector<OpenclText> sources{};
  };

  // Refuses unless there is an executable.
  [[nodiscard]] std::span<const Kernel> code() const;

  Ref<ClContext> context;
  std::optional<std::string> source;
  bool linked = false;         // Made by clLinkProgram.
  bool argument_info = false;  // Compiled with -cl-kernel-arg-info.
  cl_build_status status = CL_BUILD_NONE;
  std::string options;
  std::string log;
  Binary binary;
  size_t kernels = 0;  // While it has any, it cannot be built again.
};

}  // namespace heddle::icd
