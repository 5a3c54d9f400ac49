#pragma once

#include "tb/check/cycles/context.h"
#include "tb/check/cycles/policy.h"

namespace heddle::timing {

// The kernels that may not issue a global memory instruction, and those of which only the oldest
// warp may. Each is a set of slots.
struct Gates {
  WarpSet gated = 0;
  WarpSet were_gated = 0;
  WarpSet blocking = 0;
  WarpSet were_blocking = 0;
};

// Follows each kernel's use of one core's LSU. docs/guides/sharing.md has the rules.
class MemoryGate {
 public:
  // Of the previous cycle, but for `present`.
  struct Inputs {
    const L1News& l1;
    BySlot<int> granted{};  // Global memory instructions.
    WarpSet wanting = 0;
    WarpSet present = 0;
  };

  explicit MemoryGate(const Context& context) : context_(context) {}

  // Returns what holds in this cycle.
  Gates step(const Inputs& in);

 private:
  // The most events that one of a kernel's instructions has had lately.
  struct Peak {
    void step(bool event, bool last) {
      so_far += int{event};
      if (last) most = std::max(std::exchange(so_far, 0), most - 1);
    }
    int so_far = 0;
    int most = 0;
  };
  struct Window {
    int delay = 0;
    int refusals = 0;
    int served = 0;
    int peak = 0;
  };
  struct Kernel {
    int in_flight = 0;
    int queued = 0;
    Peak further_lines;
    Peak misses;
    int owed = 0;  // Lines, in 1024ths.
    std::optional<int> dynamic_limit;
    Window window;
    int recent_lines = 0;
    int since_gated = 0;
    int since_blocking = 0;
  };
  // Sets of slots, a cycle after their causes.
  struct Forecast {
    WarpSet wide = 0, crowded = 0, lacking = 0, lacking_if_cold = 0, held = 0, nearly_held = 0,
            out_of_turn = 0;
  };

  [[nodiscard]] int no_limit() const;
  void foresee(size_t k, const L1News& l1, Forecast& next) const;
  void adapt_limits(const L1News& l1);
  WarpSet balance(const L1News& l1, WarpSet wanting);

  const Context& context_;
  BySlot<Kernel> kernels_;
  bool binds_ = false;
  Forecast forecast_;
  int window_time_ = 0;
  int balance_time_ = 0;
};

}  // namespace heddle::timing
