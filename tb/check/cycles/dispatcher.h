#pragma once

#include "tb/check/cycles/execution.h"

namespace heddle::timing {

struct WarpStart {
  StartRecord record;
  size_t place = 0;  // Of its group.
  bool ends_group = false;
  uint32_t group_base = 0;
};

// The group dispatcher and the warp starter, from the cycle in which the packet has been checked.
class Dispatcher {
 public:
  // What it sees of the core. Warps have the core's numbers.
  struct Core {
    WarpSet resident = 0;
    uint64_t occupied_places = 0;
    bool takes_preload = false;  // Both for the warp that is next to start.
    bool takes_launch = false;
  };

  Dispatcher(const Config& config, const RunningKernel& kernel);

  // Warps that each scheduler has registers for.
  [[nodiscard]] int warps_with_registers() const { return warps_with_registers_; }
  [[nodiscard]] uint32_t next_warp() const { return warp_.record.warp; }
  [[nodiscard]] const WarpStart* starting() const { return starts_ ? &warp_ : nullptr; }
  [[nodiscard]] const std::optional<Result>& preload() const { return preload_; }
  [[nodiscard]] bool finished() const { return placing_ == Placing::finished; }

  void step(const Core& core);

 private:
  enum class Placing : uint8_t { first, cut, search, placed, finished };
  enum class Filling : uint8_t { idle, find, cut, preload, start };

  void place_group(uint64_t occupied, bool group_started);
  void fill_warps(const Core& core);
  void find_warp(WarpSet resident);
  void cut_run();

  const RunningKernel& kernel_;
  uint32_t lanes_;
  int preloads_;
  uint32_t group_bytes_;
  size_t places_;
  int warps_with_registers_;
  WarpSet usable_warps_;

  Placing placing_ = Placing::first;
  Filling filling_ = Filling::idle;
  WarpStart warp_;
  bool starts_ = false;
  uint32_t item_ = 0;  // The first of the group that has no lane yet.
  LaneMask run_ = 0;   // Lanes whose items lie in one row of the group.
  bool run_ends_warp_ = false;
  int next_register_ = 0;
  std::optional<Result> preload_;
};

}  // namespace heddle::timing
