// The records of the trace port; isa/trace.h says what they mean.
#pragma once

#include <cstdint>

#include "isa/counters.h"
#include "isa/emulator/running_kernel.h"
#include "isa/trace.h"

namespace heddle {

struct Record {
  uint64_t cycle = 0;
  uint32_t core = 0;
  uint32_t warp = 0;
  LaneMask mask = 0;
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

struct AccessRecord : Record {
  uint32_t pc = 0;
  AccessKind kind = AccessKind::hit;
  uint32_t address = 0;
};

}  // namespace heddle
