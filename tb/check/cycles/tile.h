#pragma once

#include "tb/check/cycles/differences.h"
#include "tb/check/cycles/groups.h"
#include "tb/check/cycles/lsu.h"

namespace heddle::timing {

// A core with its group placer and warp starter, from the cycle in which it leaves reset.
class Tile {
 public:
  struct Inputs {
    const ToCore& port;
    const TraceCycle& seen;
    bool granted;  // A work-group.
    std::optional<uint32_t> probed_warp;
  };

  Tile(Context& context, uint32_t core, const SharingControl* sharing, Outcomes& outcomes,
       uint64_t now);
  Tile(const Tile&) = delete;
  Tile& operator=(const Tile&) = delete;
  ~Tile() = default;

  // These two are sets of slots.
  [[nodiscard]] WarpSet asks() const { return placer_.asks(starter_.group_started()); }
  [[nodiscard]] WarpSet present() const { return placer_.present(groups_.occupied()); }
  [[nodiscard]] std::optional<CodeRequest> code_request() const {
    return shared_.instruction_cache.request(shared_.core);
  }
  // These three are of the cycle that was stepped last.
  [[nodiscard]] const TraceCycle& trace() const { return trace_; }
  [[nodiscard]] const Probe& probe() const { return probe_; }
  [[nodiscard]] const std::optional<Difference>& objection() const { return objection_; }

  ToPort step(uint64_t now, const Inputs& in);

 private:
  [[nodiscard]] size_t scheduler_of(uint32_t warp) const { return warp & (partitions_.size() - 1); }
  [[nodiscard]] uint32_t own_number(uint32_t warp) const { return warp >> scheduler_bits_; }
  void step_gate();
  ToPort step_core(uint64_t now, const Inputs& in);
  Partition::Outputs step_partition(uint64_t now, size_t k, const Inputs& in);
  void enqueue(size_t scheduler, const Op& op);
  void object(size_t scheduler, size_t warp, const char* what);

  int scheduler_bits_;
  Shared shared_;
  GroupPlacer placer_;
  WarpStarter starter_;
  std::vector<Partition> partitions_;
  Lsu lsu_;
  MemoryGate gate_;
  Groups groups_;
  WarpSet resident_ = 0;  // By the core's numbers.
  std::array<uint32_t, 64> group_bases_{};
  std::optional<StartRecord> started_;
  TraceCycle trace_;
  Probe probe_;
  std::optional<Difference> objection_;
};

}  // namespace heddle::timing
