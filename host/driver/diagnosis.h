// Explains, from the registers alone, why a kernel did not end well.
#pragma once

#include <string>

#include "isa/device.h"

namespace heddle {

// The fault that the device has recorded.
std::string describe_fault(Device& device, const LaunchHints& hints, uint32_t cores);

inline constexpr std::string_view stalled_reason = "the core makes no progress";

// Those of the kernel in this slot.
uint32_t count_resident_warps(Device& device, uint32_t slot);

// The reason, then a line for each warp: its PC, source line, mask and what it waits for. Then the
// likely cause, if a warp is in a loop.
Error hang_error(Device& device, const LaunchHints& hints, std::string_view reason, uint32_t slot);

}  // namespace heddle
