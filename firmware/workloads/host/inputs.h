// Inputs from one generator with a fixed seed, so that every run on every host sees the same data.
#pragma once

#include <cstddef>
#include <vector>

namespace workloads {

// From 0 to limit - 1.
unsigned random_below(size_t limit);

// From 0 to 1. Sums of such values do not cancel, so their relative error stays small.
std::vector<float> random_floats(size_t count);

// Each from 0 to limit - 1.
std::vector<unsigned char> random_bytes(size_t count, size_t limit = 256);

}  // namespace workloads
