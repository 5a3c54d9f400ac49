// The kernels that the benchmark runs. Each checks its result against the host's.
#pragma once

#include "host/driver/driver.h"

namespace heddle::benchmark {

enum class Arithmetic : uint8_t { integer, fma };

struct Run {
  LaunchStatistics statistics;
  double cpu_seconds = 0;
};

// A loop of 64 three-source instructions over 8 accumulators, in `groups` of `items`.
Run register_loop(Driver& driver, Arithmetic arithmetic, uint32_t items, uint32_t iterations,
                  uint32_t groups = 1);

// Each work-item moves four words, a grid apart.
Run copy(Driver& driver, uint32_t words);

// A product of square matrices that keeps its sums in global memory.
Run accumulate(Driver& driver, uint32_t side);

// The cycles of a load in a ring of `links` that the GPU has never read, and then has read once.
struct Latencies {
  double cold;
  double warm;
};
Latencies chase_pointers(Driver& driver, uint32_t links, uint32_t stride);

// firmware/examples/matvec.cl.
Run matrix_vector(Driver& driver, uint32_t rows, uint32_t columns);

}  // namespace heddle::benchmark
