// What OpenCL C's functions and types cost, and how fast a program's buffers move.
#pragma once

namespace heddle::benchmark {

void language_costs();
// Runs this program again under `heddle exec`, which then calls the second.
void transfer_speeds();
void time_transfers();

}  // namespace heddle::benchmark
