// Comparisons of the device's results with the host's. Each throws at the first difference.
#pragma once

#include <vector>

namespace workloads {

void expect_equal(const char* name, const std::vector<int>& device, const std::vector<int>& host);

// Allows one part in 10,000 of the host's value, or of `scale` where that is larger. Sums whose
// terms cancel need a scale.
void expect_close(const char* name, const std::vector<float>& device,
                  const std::vector<double>& host, double scale = 0);

}  // namespace workloads
