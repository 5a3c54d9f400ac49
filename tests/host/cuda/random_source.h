#pragma once

#include <cstdint>
#include <string>

namespace heddle {

// A CUDA program of so many random kernels. It runs each on the device and then the same function
// on the host, and prints the seeds of those that differ, and "done".
std::string random_cuda_program(uint64_t first_seed, int kernels);

}  // namespace heddle
