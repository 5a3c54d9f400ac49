// Inputs from one generator with a fixed seed, so that every run on every host sees the same data.
#pragma once

#include <vector>

namespace workloads {

// From 0 to limit - 1.
int random_below(int limit);

// From 0 to 1. Sums of such values do not cancel, so their relative error stays small.
std::vector<float> random_floats(int count);

// Each from 0 to limit - 1.
std::vector<unsigned char> random_bytes(int count, int limit = 256);

}  // namespace workloads
