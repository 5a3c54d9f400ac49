// Explains, from the registers alone, why a kernel did not end well.
#pragma once

#include <string>

#include "isa/device.h"

namespace heddle {

// The fault that the device has recorded.
std::string describe_fault(Device& device, const LaunchHints& hints);

// A line for each warp: its PC, source line, mask and what it waits for. Then the likely cause, if
// a warp spins while its other lanes wait.
std::string describe_warps(Device& device, const LaunchHints& hints);

}  // namespace heddle
