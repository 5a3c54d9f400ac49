#pragma once

#include <memory>

#include "host/devices/serial/bridge.h"
#include "isa/device.h"

namespace heddle {

// The core on a board. It runs by itself, so Device::run only looks at it, and it has no checkers.
std::unique_ptr<Device> make_serial_device(std::shared_ptr<Bridge> bridge);

}  // namespace heddle
