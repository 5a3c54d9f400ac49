// The device code that a program's objects register as it starts. Each is translated and loaded
// when it is first needed.
#pragma once

#include <span>

#include "host/cuda/runtime.h"

namespace heddle::cuda {

struct LoadedProgram {
  uint32_t number = 0;
  CodeObject object;
  uint32_t variables = 0;  // Their address.
};

struct LoadedKernel {
  const LoadedProgram& program;
  const Kernel& kernel;
};

// These two take the address of the host's stand-in.
LoadedKernel kernel_of(const void* stub);
std::span<uint8_t> variable_of(const void* shadow);  // Its pointers are the device's.

void reset_modules();

}  // namespace heddle::cuda
