#pragma once

#include <memory>

#include "isa/registers.h"
#include "tb/check/cycles/code.h"
#include "tb/check/cycles/warp_sets.h"

namespace heddle::timing {

template <typename T>
using BySlot = std::array<T, max_kernel_slots>;

// What a queue's kernel may take beside others. 0 is no limit.
struct Quotas {
  int groups = 0;
  int issue = 0;
  int memory = 0;
  int bandwidth = 0;
};

// What the host has written to the registers.
struct Settings {
  struct Queue {
    uint32_t base = 0;
    uint32_t size = 1;
    uint32_t doorbell = 0;
    Quotas quotas;
  };

  Config::Scheduler tuning;
  std::vector<Queue> queues;
  Sharing sharing = Sharing::leftover;
  uint32_t protection = 0;
  WarpSet held_slots = 0;
  uint32_t stale_first = 0;  // These two are lines.
  uint32_t stale_last = 0;
  // These three last a cycle.
  bool range_is_stale = false;
  WarpSet aborted_queues = 0;
  bool sharing_changed = false;
};

// What the kernel slots say in this cycle, each as a set of slots.
struct SlotSets {
  WarpSet running = 0;
  WarpSet following = 0;
  WarpSet dying = 0;
  WarpSet faulted = 0;
  WarpSet claiming = 0;  // Runs a kernel that was not refused.
  WarpSet has_groups = 0;
  WarpSet dispatching = 0;
  WarpSet offering = 0;
  WarpSet settled = 0;
};

// What the models of all units share.
struct Context {
  void count(uint32_t slot, Counter counter, uint64_t amount = 1) {
    counters[slot][static_cast<size_t>(counter)] += amount;
  }

  const Config& config;
  const Settings& settings;
  size_t slots = static_cast<size_t>(config.kernel_slots());
  SlotSets are{};
  bool kernel_joins = false;
  bool all_is_stale = false;  // A packet that does not keep the L2 has just been admitted.
  BySlot<std::unique_ptr<Code>> code{};
  BySlot<uint32_t> queue_of{};
  BySlot<DispatchPacket> packets{};  // One that is no kernel continues no chain.
  BySlot<Dim3> offered{};            // The next work-group.
  BySlot<Quotas> quotas{};
  BySlot<CounterValues> counters{};
  // These two are gathered in each cycle.
  BySlot<uint64_t> lost_to_others{};  // Issue slots.
  WarpSet faults = 0;
};

}  // namespace heddle::timing
