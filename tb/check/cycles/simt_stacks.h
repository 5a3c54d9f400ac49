#pragma once

#include <optional>
#include <vector>

#include "tb/check/cycles/code.h"
#include "tb/check/cycles/queues.h"
#include "tb/check/cycles/warp_sets.h"

namespace heddle::timing {

// The SIMT stacks of one scheduler's warps, a step at a time. A step is a launch, a control
// instruction or a pop; one begins in each cycle, and shows four cycles later.
class SimtStacks {
 public:
  struct Frame {
    uint32_t other_pc;
    LaneMask other_mask;
    LaneMask outer_mask;
    uint32_t outer_meeting;
  };
  struct Path {
    uint32_t pc = 0;
    LaneMask mask = 0;
    uint32_t meeting = no_reconvergence;
    LaneMask runnable = 0;
    LaneMask parked = 0;
    uint32_t after_barrier = 0;
    std::vector<Frame> frames{};
    uint32_t slot = 0;
  };

  struct Inputs {
    std::optional<Op> control{};  // With the lanes that take it, if it is a branch.
    LaneMask taken = 0;
    std::optional<Op> launch{};  // Its warp and mask.
    WarpSet at_meeting = 0;      // As fetch has found.
    WarpSet released = 0;        // From their barrier.
  };
  struct Outputs {
    WarpSet resumed = 0;
    std::optional<uint32_t> diverges{};  // Its slot.
    WarpSet faults = 0;                  // Slots.
  };

  explicit SimtStacks(size_t warps) : paths_(warps) {}

  [[nodiscard]] WarpSet resident() const { return resident_; }
  [[nodiscard]] WarpSet at_barrier() const { return at_barrier_; }
  [[nodiscard]] bool takes_launch() const { return !launching_; }
  [[nodiscard]] const Path& path(size_t warp) const { return paths_[warp]; }

  Outputs step(uint64_t now, const Inputs& in);

 private:
  enum class Result : uint8_t { goes_on, diverges, pops, arrives, ends, faults };
  struct Step {
    enum class Kind : uint8_t { launch, control, pop } kind;
    Op op;
    LaneMask taken;
  };

  void begin_step(uint64_t now, const Inputs& in);
  Result update(const Step& step);
  static Result branch(Path& path, const Op& op, LaneMask taken);
  static Result leave(Path& path, const Op& op);
  static Result pop(Path& path);

  std::vector<Path> paths_;
  WarpSet resident_ = 0;
  WarpSet at_barrier_ = 0;
  WarpSet to_pop_ = 0;
  std::optional<Op> launching_;
  LaneMask latest_mask_ = 0;  // Of a step. A pop has none of its own.
  Pipe<Step> steps_;
  Pipe<std::pair<uint32_t, Result>> results_;
};

}  // namespace heddle::timing
