#pragma once

#include "host/cuda/runtime.h"

namespace heddle::cuda {

inline constexpr int most_block_threads = 1024;

cudaDeviceProp properties();

}  // namespace heddle::cuda
