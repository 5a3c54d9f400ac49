// A launch of the host's, with the launches that descend from it.
#pragma once

#include <optional>

#include "isa/device.h"
#include "isa/device_queue.h"

namespace heddle {

// How an entry of a DeviceQueue begins.
struct QueueEntry {
  DispatchPacket packet;
  uint32_t parent = 0;
};

struct ChildLaunch {
  uint32_t number = 0;  // From 1, in the order in which they run.
  uint32_t parent = 0;  // The number of the launch that made it.
  std::string kernel{};
  std::array<uint32_t, 3> grid{};
  std::array<uint32_t, 3> group{};
  // Only the Verilog in a simulator gives the first two, and no board the third.
  uint64_t start_cycle = 0;
  uint64_t cycles = 0;
  uint64_t warp_instructions = 0;
};

struct LaunchFamily {
  struct Block {
    const CodeObject* object = nullptr;
    const Kernel* kernel = nullptr;
    uint32_t address = 0;  // Of its descriptor.
  };

  // From those of any other member. Nothing if the entry has been overwritten, and names no block.
  [[nodiscard]] std::optional<LaunchHints> hints_of(LaunchHints relative, const QueueEntry& entry,
                                                    uint32_t number) const {
    const auto block = std::ranges::find(blocks, entry.packet.kernel_object, &Block::address);
    if (block == blocks.end()) return std::nullopt;
    relative.object = block->object;
    relative.kernel = block->kernel;
    relative.packet = entry.packet;
    relative.groups_left_out = 0;
    relative.child = number;
    relative.parent = entry.parent;
    return relative;
  }

  // A simulator calls this as each child starts.
  void add(const LaunchHints& child) {
    const auto& size = child.packet.workgroup_size;
    children.push_back({child.child,
                        child.parent,
                        child.kernel->name,
                        child.packet.grid_size,
                        {size[0], size[1], size[2]}});
  }

  uint32_t queue_address = 0;
  DeviceQueue queue{};
  std::vector<Block> blocks{};
  std::vector<ChildLaunch> children{};
};

}  // namespace heddle
