#pragma once

#include <deque>
#include <memory>

#include "tb/check/cycles/code.h"

namespace heddle::timing {

// A memory instruction, from the LSU's queue to its last result. Its warp has the core's number.
struct MemoryOp : Op {
  // An update is an atomic that the L2 performs.
  enum class Kind : uint8_t { load, store, update, atomic, fence };

  Kind kind = Kind::load;
  bool in_group = false;
  bool faults = false;
  LaneValues addresses;  // In device memory, or in the core's group memory.
  LaneMask lacking = 0;  // Lanes that load return has yet to see.

  [[nodiscard]] bool is_plain_global_load() const {
    return kind == Kind::load && !in_group && !facts->fresh;
  }
};

// Lanes that go through access control together.
struct Pass {
  std::shared_ptr<MemoryOp> op;
  LaneMask lanes = 0;
  uint32_t line = 0;
  int index = 0;  // Among its instruction's passes.
  bool ends_request = false;
  bool last = false;
  bool again = false;  // From the replay queue.
};

struct Split {
  int requests = 0;
  bool known_early = false;  // The address unit can tell that there is just one.
};

// Splits an access by beat and line into requests, and those by bank into passes.
Split split_access(const Config& config, const std::shared_ptr<MemoryOp>& op,
                   std::deque<Pass>& passes);

}  // namespace heddle::timing
