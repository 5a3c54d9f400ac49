// Orders a program's work. Simulated time passes only while the program waits.
#pragma once

#include <optional>

#include "host/cuda/runtime.h"

namespace heddle::cuda {

struct Work {
  // Does it at once, or else submits a launch and returns the ticket.
  std::function<std::optional<Ticket>(uint32_t queue)> start;
  std::string suspicion{};  // Printed if that launch fails.
};

// It starts once all that CUDA's rules put before it has ended.
void enqueue(cudaStream_t stream, Work work);
// For work that takes no simulated time.
void enqueue(cudaStream_t stream, const std::function<void()>& action);
void finish(cudaStream_t stream);
void finish_all();
bool launches_are_under_way();
void reset_streams();

}  // namespace heddle::cuda
