#pragma once

namespace heddle::benchmark {

// The latencies, bandwidth and simulation speed of gtx480.
void whole_gpu();

}  // namespace heddle::benchmark
