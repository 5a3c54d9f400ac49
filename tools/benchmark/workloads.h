// The kernels that the benchmark runs. Each checks its result against the host's.
#pragma once

#include "host/driver/driver.h"

namespace heddle::benchmark {

enum class Arithmetic : uint8_t { integer, fma };

struct Run {
  LaunchStatistics statistics;
  double cpu_seconds = 0;
};

// A loop of 64 three-source instructions over 8 accumulators, in one group of `items`.
Run register_loop(Driver& driver, Arithmetic arithmetic, uint32_t items, uint32_t iterations);

// Each work-item moves four words, a grid apart.
Run copy(Driver& driver, uint32_t words);

// firmware/examples/matvec.cl.
Run matrix_vector(Driver& driver, uint32_t rows, uint32_t columns);

}  // namespace heddle::benchmark
