// What a workload's host program includes: its command line, a device, inputs and checks.
#pragma once

#include <vector>

#include "firmware/workloads/host/checks.h"
#include "firmware/workloads/host/inputs.h"
#ifndef __CUDACC__
#include "firmware/workloads/host/device.h"
#endif

namespace workloads {

// One number of a size such as 512x256.
struct Dimension {
  const char* name;
  size_t preset;
  size_t least = 1;
  size_t most = 65536;  // A float sum of this many terms is still within the checks' bound.
  size_t multiple = 1;
};

// A dimension that a kernel covers with whole tiles.
inline Dimension tiled(const char* name, size_t preset, size_t tile) {
  return {.name = name, .preset = preset, .least = tile, .multiple = tile};
}

// Whether kernels launch kernels, or the host launches them all, and the build options for that.
inline constexpr Dimension on_device{.name = "ON_DEVICE", .preset = 1, .least = 0, .most = 1};
inline const char* launch_options(size_t is_on_device) {
  return is_on_device != 0 ? "-cl-std=CL2.0 -DON_DEVICE" : "-cl-std=CL1.2";
}

using Size = std::vector<size_t>;

// Reads the command line and calls `run`. Returns the exit status: 0 if `run` returns, 2 for a bad
// size, which `run` may also report by throwing std::invalid_argument, and 1 for any other error.
int run_workload(int argc, char** argv, const char* summary,
                 const std::vector<Dimension>& dimensions, void (*run)(const Size&));

}  // namespace workloads
