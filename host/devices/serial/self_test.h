// The stages of a board's self-test. Each relies on those before it, and throws what it finds.
#pragma once

#include "host/driver/driver.h"

namespace heddle {

// Also stops whatever an earlier host left running.
void test_registers(Device& device);

// Tries every address and data line, or with `every_byte` every bit.
void test_memory(Device& device, bool every_byte);

// Runs an integer kernel that uses global and group memory and a barrier. Returns its cycles.
uint64_t test_kernel(Driver& driver);

}  // namespace heddle
