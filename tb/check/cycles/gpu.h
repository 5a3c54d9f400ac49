#pragma once

#include "tb/check/cycles/kernel_slot.h"
#include "tb/check/cycles/l2.h"
#include "tb/check/cycles/network.h"
#include "tb/check/cycles/tile.h"

namespace heddle::timing {

// The whole GPU, from a cycle in which it is idle. It is told what memory and the host do, and by
// lockstep where branches and accesses go; it works out everything else.
class Gpu {
 public:
  // What the host's read of a register asks in this cycle.
  struct Questions {
    std::optional<size_t> counter{};
    uint32_t core = 0;
    std::optional<uint32_t> warp{};
  };

  Gpu(const Config& config, const Settings& settings, const DeviceMemory& memory,
      std::span<Outcomes> outcomes, size_t counters, bool after_reset);
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;
  ~Gpu() = default;

  // These are of the cycle that is to be stepped next.
  [[nodiscard]] const SlotSets& slots() const { return context_.are; }
  [[nodiscard]] const KernelSlot& slot(size_t number) const { return slots_[number]; }
  [[nodiscard]] const CommandProcessor& queues() const { return processor_; }
  [[nodiscard]] int groups_granted(size_t slot) const {
    return sharing_ ? sharing_->granted(slot) : 0;
  }
  [[nodiscard]] const Probe& probe() const { return probe_; }
  [[nodiscard]] const MasterPins& pins(size_t master) const { return ports_[master].pins(); }
  [[nodiscard]] bool drops_range() const { return l2_ && l2_->drops_range(); }

  // Returns where the trace differs from what it expects.
  std::optional<Difference> step(uint64_t now, const GpuTrace& seen,
                                 std::span<const SlavePins> memory, const Questions& asked);
  void clear_fault(size_t slot);

 private:
  void follow_reset(uint64_t now);
  std::optional<Difference> step_tiles(uint64_t now, const GpuTrace& seen, const Questions& asked);
  // Returns the slots whose writes memory has, of those that wait for no more than that.
  WarpSet step_memory(uint64_t now, std::span<const SlavePins> memory);

  Context context_;
  std::span<Outcomes> outcomes_;
  CommandProcessor processor_;
  std::vector<KernelSlot> slots_;
  Ages ages_;  // Of the slots.
  std::vector<MemoryPort> ports_;
  std::unique_ptr<L2> l2_;
  // These three do not exist while they are in reset.
  std::unique_ptr<SharingControl> sharing_;
  std::vector<std::unique_ptr<Tile>> tiles_;
  std::unique_ptr<Network> network_;

  GpuTrace expected_;
  std::vector<ToPort> requests_;  // By core.
  std::vector<FromPort> from_ports_;
  std::vector<ToPort> to_ports_;
  BySlot<WarpSet> granted_{};  // Cores.
  WarpSet at_work_ = 0;
  Probe probe_;
};

}  // namespace heddle::timing
