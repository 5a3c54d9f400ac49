#pragma once

#include "tb/check/cycles/execution.h"
#include "tb/check/cycles/fetch.h"
#include "tb/check/cycles/scheduler.h"
#include "tb/check/cycles/starvation.h"
#include "tb/check/cycles/tenants.h"
#include "tb/check/lockstep/outcomes.h"

namespace heddle::timing {

// What the debug registers say of a warp.
struct Probe {
  WarpState state = WarpState::idle;
  bool has_path = true;  // From when a warp that has started is first resumed.
  uint32_t depth = 0;
  uint32_t pc = 0;
  LaneMask mask = 0;
  uint32_t slot = 0;
};

// What the models of one core's units share.
struct Shared {
  Context& context;
  const Config& config;
  uint32_t core;
  Outcomes& outcomes;
  InstructionCache instruction_cache;
  Reports reports{};
  Gates gates{};
};

// One scheduler with its warps, from fetch to write-back.
class Partition {
 public:
  struct Inputs {
    const L1News& l1;
    const WarpSets& seen;
    std::optional<Op> launch{};
    size_t launched_group = 0;
    const Result* preload = nullptr;
    const Result* loaded = nullptr;
    WarpSet released = 0;
    std::optional<bool> start{};  // As in View.
  };
  struct Outputs {
    std::optional<Op> to_lsu{};
    WarpSet starved = 0;
  };

  Partition(Shared& shared, size_t number);

  [[nodiscard]] WarpSet resident() const { return stacks_.resident(); }
  [[nodiscard]] WarpSet at_barrier() const { return stacks_.at_barrier(); }
  [[nodiscard]] uint32_t report() const { return scheduler_.report(); }
  [[nodiscard]] const Tenants& tenants() const { return tenants_; }
  [[nodiscard]] bool takes_load() const { return !execution_.blocked(); }
  [[nodiscard]] bool takes_launch() const { return takes_load() && stacks_.takes_launch(); }
  // Unless the LSU has a result for it.
  [[nodiscard]] bool takes_preload(uint64_t now) const {
    return takes_load() && !execution_.offers_result(now);
  }
  // The LSU has taken an instruction from this partition's queue.
  void free_lsu_place(uint64_t now) { lsu_.give_back(now); }

  void begin_cycle(uint64_t now);
  // Between the two. Whether the warp is ready is left to `step`.
  [[nodiscard]] Probe probe(size_t warp) const;
  Outputs step(uint64_t now, const Inputs& in, SchedulerTrace& trace);

 private:
  // The places in a unit's queue. The scheduler hears of a free one two cycles later.
  struct Places {
    int free;
    Pipe<bool> returning{};

    void give_back(uint64_t now) { returning.put(now + 2, true); }
    void begin_cycle(uint64_t now) {
      if (returning.has(now)) free += int{returning.take()};
    }
  };

  // Returns the warps that it starves.
  WarpSet schedule(uint64_t now, const Inputs& in, WarpSets& sets);
  void charge_kernels(const WarpSets& sets);
  [[nodiscard]] Counter cause_of(const WarpSets& sets, WarpSet own) const;
  [[nodiscard]] uint32_t core_warp(uint32_t warp) const;
  void record(uint64_t now, const Op* op, std::optional<IssueRecord>& record) const;
  void record(uint64_t now, const std::optional<Result>& result,
              std::optional<WriteRecord>& record) const;

  Shared& shared_;
  size_t number_;
  Fetch fetch_;
  Scoreboard scoreboard_;
  Scheduler scheduler_;
  Tenants tenants_;
  Starvation starvation_;
  Execution execution_;
  SimtStacks stacks_;
  Places lsu_;
  Places sfu_{1};
  Places dp_{4};
  int loads_ahead_ = 0;  // Global loads that have issued, and have yet to pass access control.
  WarpSet passed_over_ = 0;
  WarpSet without_path_ = 0;
};

}  // namespace heddle::timing
