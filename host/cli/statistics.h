// What a run measured, for scripts and for people.
#pragma once

#include <string>
#include <vector>

#include "host/driver/driver.h"
#include "isa/support/error.h"

namespace heddle {

inline constexpr int statistics_version = 1;

// The file of --stats; docs/commands.md describes it.
std::string statistics_json(const Config& config, DeviceKind device, Status status,
                            const std::vector<LaunchStatistics>& launches);

// A few lines on one launch.
std::string summarize(const LaunchStatistics& launch, DeviceKind device, int lanes);

}  // namespace heddle
