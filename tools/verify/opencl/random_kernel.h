// Random OpenCL C kernels with no undefined behaviour and no race, so that their results are fixed.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "isa/target.h"
#include "tools/verify/opencl/piece.h"

namespace heddle::random_opencl {

// The bytes of each parameter's buffer.
using Buffers = std::vector<std::string>;
inline constexpr std::array buffer_names{"in", "out", "memory", "totals"};

struct RandomKernel {
  Piece source;
  std::array<uint32_t, 3> grid{};
  std::array<uint32_t, 3> group{};
  Buffers buffers;          // At the start. All but the first hold zeros.
  int tight_registers = 0;  // A budget under which to compile it a second time, so that it spills.
};

// It fits the target, and needs no feature that the target lacks.
RandomKernel random_kernel(uint64_t seed, const Target& target);

}  // namespace heddle::random_opencl
