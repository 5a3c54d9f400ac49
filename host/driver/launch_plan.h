// Checks a Launch and turns it into what the dispatcher reads. Every refusal is bad input.
#pragma once

#include <cstdint>
#include <vector>

#include "host/driver/driver.h"

namespace heddle {

// A packet with its dimensions, grid and group filled in.
DispatchPacket plan_grid(const Target& target, const Kernel& kernel, const Launch& launch);

struct KernelArguments {
  std::vector<uint8_t> kernarg;
  uint32_t group_bytes = 0;  // The kernel's own, then its __local arguments'.
};

KernelArguments plan_arguments(const Target& target, const Kernel& kernel, const Launch& launch,
                               const HiddenArguments& hidden = {});

// The most work-items, up to `most`, that each get `registers`.
int largest_group(const Target& target, int most, int registers);

// The most work-items in a group whose size is left to the driver.
int default_group_items(const Target& target, const Kernel& kernel);

// The bytes for a launch's printf records.
uint32_t printf_capacity(uint32_t memory_bytes);

}  // namespace heddle
