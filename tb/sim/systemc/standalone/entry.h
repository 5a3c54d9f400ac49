// The device behind `--device systemc` is a library that is loaded on demand, so that no other
// command, and no program that loads the OpenCL library, has SystemC in its process.
#pragma once

#include "tb/sim/device/simulated_device.h"

namespace heddle::systemc {

// As make_simulated_device.
using DeviceMaker = std::unique_ptr<Device>(std::unique_ptr<Model> model, const Config& config,
                                            const TestbenchOptions& options);
// The library's one symbol, which holds a DeviceMaker*.
inline constexpr const char* device_maker_symbol = "heddle_make_systemc_device";

}  // namespace heddle::systemc
