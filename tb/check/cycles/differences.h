// Puts in words how the ports differ from what the reference models expect.
#pragma once

#include <optional>
#include <string>

#include "tb/check/cycles/memory_port.h"
#include "tb/check/lockstep/mismatch.h"

namespace heddle::timing {

struct Difference {
  Place place;
  std::string what;
  bool is_of_warp = true;  // Otherwise the place has only a cycle.
};

// Of several, the one that lies earliest in the pipeline.
std::optional<Difference> first_difference(const TraceCycle& seen, const TraceCycle& expected,
                                           uint32_t core);
// These two leave the cores out, and return nothing where all is the same.
std::string describe_difference(const GpuTrace& seen, const GpuTrace& expected);
// It follows the name of the master.
std::string describe_difference(const MasterPins& seen, const MasterPins& expected);

}  // namespace heddle::timing
