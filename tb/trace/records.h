// The records of the trace port; isa/trace.h says what they mean.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "isa/counters.h"
#include "isa/emulator/running_kernel.h"
#include "isa/trace.h"

namespace heddle {

struct Record {
  uint64_t cycle = 0;
  uint32_t core = 0;
  uint32_t warp = 0;
  LaneMask mask = 0;
  uint32_t slot = 0;
};

struct StartRecord : Record {
  Dim3 group{};
  uint32_t index = 0;
};

struct IssueRecord : Record {
  uint32_t pc = 0;
};

struct WriteRecord : Record {
  bool from_sp = false;
  uint32_t reg = 0;
  const uint32_t* data = nullptr;
};

// The counter of accesses of any kind but a fence.
constexpr Counter counter_of(AccessKind kind) {
  constexpr std::array counters{Counter::l1_hits,        Counter::l1_misses,
                                Counter::l1_merges,      Counter::l1_writes,
                                Counter::global_atomics, Counter::group_accesses};
  return counters.at(static_cast<size_t>(kind));
}

// What it adds to that counter.
constexpr uint64_t amount_of(AccessKind kind, LaneMask lanes) {
  return kind == AccessKind::atomic ? static_cast<uint64_t>(std::popcount(lanes)) : 1;
}

struct AccessRecord : Record {
  uint32_t pc = 0;
  AccessKind kind = AccessKind::hit;
  uint32_t address = 0;
};

// Bit i stands for a scheduler's own warp i.
using WarpSet = uint64_t;

struct WarpSets {
  WarpSet resident = 0;
  WarpSet at_barrier = 0;
  WarpSet buffered = 0;
  WarpSet independent = 0;
  WarpSet ready = 0;
  WarpSet admitted = 0;
  WarpSet allowed = 0;
  WarpSet granted = 0;

  bool operator==(const WarpSets&) const = default;
};

struct SchedulerTrace {
  WarpSets warps;
  std::optional<IssueRecord> decode;
  std::optional<IssueRecord> issue;
  std::optional<WriteRecord> sp;
  std::optional<WriteRecord> write;
};

// All that the trace port says of a core in one cycle.
struct TraceCycle {
  uint64_t cycle = 0;  // Since reset.
  std::optional<StartRecord> start;
  std::optional<AccessRecord> access;
  std::optional<uint32_t> fill;  // The line's address.
  size_t fill_way = 0;
  std::vector<SchedulerTrace> schedulers;
};

// Those that lockstep follows, in the order in which it needs them.
template <typename Visit>
void for_each_record(const TraceCycle& trace, Visit visit) {
  if (trace.start) visit(*trace.start);
  for (const SchedulerTrace& scheduler : trace.schedulers) {
    if (scheduler.issue) visit(*scheduler.issue);
  }
  if (trace.access) visit(*trace.access);
  for (const SchedulerTrace& scheduler : trace.schedulers) {
    if (scheduler.sp) visit(*scheduler.sp);
    if (scheduler.write) visit(*scheduler.write);
  }
}

struct KernelRecord {
  uint32_t slot = 0;
  uint32_t queue = 0;
  uint32_t packet = 0;

  bool operator==(const KernelRecord&) const = default;
};

struct OrderRecord {
  uint32_t bank = 0;
  uint32_t core = 0;
  uint32_t slot = 0;
  AccessKind kind = AccessKind::miss;
  uint32_t address = 0;

  bool operator==(const OrderRecord&) const = default;
};

struct SignalRecord {
  uint32_t slot = 0;
  uint32_t address = 0;
};

// All that it says of the GPU.
struct GpuTrace {
  uint64_t cycle = 0;
  std::optional<KernelRecord> kernel;
  uint32_t running = 0;  // One bit for each slot, from the cycle of its kernel record on.
  uint32_t dying = 0;
  uint32_t following = 0;  // Those between the packets of a chain.
  std::optional<SignalRecord> signal;
  std::vector<OrderRecord> orders;
  std::vector<uint32_t> write_backs;  // Addresses.
  std::vector<const TraceCycle*> cores;
};

}  // namespace heddle
