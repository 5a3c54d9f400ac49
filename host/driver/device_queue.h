// What the driver does for kernels that launch kernels. It has no part in those launches: it lays
// out their queue beforehand, and reads it afterwards.
#pragma once

#include "host/driver/job.h"

namespace heddle {

inline constexpr uint32_t most_device_queue_bytes = 256 << 20;
constexpr uint32_t usual_device_queue_bytes(uint32_t memory_bytes) {
  return std::min(4U << 20, memory_bytes / 8);
}

// These two are about the job in the selected slot. The first gives the launch that runs or has
// faulted, which may be a descendant.
LaunchHints current_launch(Device& device, const Job& job);
void collect_children(Device& device, Job& job);

// All the launches that one kernel has made of another.
struct Lineage {
  std::string parent;
  std::string kernel;
  uint64_t launches = 0;
  uint64_t cycles = 0;
  uint32_t generations = 0;  // Of the deepest; the children of the host's launch are the first.
};
std::vector<Lineage> lineages_of(const std::vector<LaunchStatistics>& launches);

}  // namespace heddle
