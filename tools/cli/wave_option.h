// What --wave and --wave-cycles ask for.
#pragma once

#include "host/driver/driver.h"
#include "tools/cli/commands.h"
#include "tools/cli/outputs.h"

namespace heddle {

// Why the wave could not be written, which is known only once its model has gone. The command goes
// on to write its other results, and then fails.
extern std::optional<std::string> wave_failure;

// Checks both options, and enters them in `options` and `outputs`.
void plan_wave(const DeviceRequest& request, DeviceKind kind, DriverOptions& options,
               OutputPlan& outputs);
// Opens the device with those options, and writes GTKWave's save file beside the wave.
Driver open_with_wave(DeviceKind kind, const Config& config, const DriverOptions& options);

}  // namespace heddle
