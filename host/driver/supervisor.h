#pragma once

#include "host/driver/driver.h"

namespace heddle {

// Waits for the packet that was just queued to end. Whether it returns or throws, `statistics` is
// filled in and the device is ready for the next packet.
void supervise(Device& device, const DriverOptions& options, const LaunchHints& hints,
               LaunchStatistics& statistics);

}  // namespace heddle
