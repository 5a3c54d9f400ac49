#pragma once

#include "tb/check/cycles/execution.h"
#include "tb/check/cycles/group_placer.h"

namespace heddle::timing {

struct WarpStart {
  StartRecord record;
  size_t place = 0;  // Of its group.
  bool ends_group = false;
  uint32_t group_base = 0;
};

// Deals a work-group's items out to warps. These have the core's numbers.
class WarpStarter {
 public:
  // What it sees of the core.
  struct Core {
    WarpSet resident = 0;
    bool takes_preload = false;  // Both for the warp that is next to start.
    bool takes_launch = false;
  };

  explicit WarpStarter(const Context& context) : context_(context) {}

  [[nodiscard]] uint32_t next_warp() const { return warp_.record.warp; }
  [[nodiscard]] const WarpStart* starting() const { return starts_ ? &warp_ : nullptr; }
  [[nodiscard]] bool group_started() const { return starts_ && warp_.ends_group; }
  [[nodiscard]] const std::optional<Result>& preload() const { return preload_; }

  void step(const Placed* group, const Core& core) {
    const bool preload_waited = preload_.has_value();
    if (core.takes_preload) preload_.reset();
    if (group == nullptr) return;
    StartRecord& record = warp_.record;
    const RunningKernel& kernel = context_.code[group->slot]->kernel();
    if (std::exchange(starts_, false)) {
      ++record.index;
      find_warp(group->warps & ~core.resident & ~only(record.warp));
      if (warp_.ends_group) filling_ = Filling::idle;
    } else if (filling_ == Filling::idle) {
      warp_ = {{{.warp = record.warp, .slot = group->slot}, group->id},
               group->place,
               false,
               group->group_base};
      item_ = 0;
      filling_ = Filling::find;
    } else if (filling_ == Filling::find) {
      find_warp(group->warps & ~core.resident);
    } else if (filling_ == Filling::cut) {
      cut_run(kernel);
    } else if (filling_ == Filling::preload && !preload_) {
      const auto preloads = static_cast<uint32_t>(
          std::popcount(kernel.descriptor().preloads & low_bits(preload_count)));
      if (preloads > 0)
        preload_ = {.warp = record.warp, .reg = next_register_, .mask = run_, .slot = record.slot};
      if (++next_register_ >= preloads) filling_ = run_ends_warp_ ? Filling::start : Filling::cut;
    } else if (filling_ == Filling::start) {
      starts_ = core.takes_launch && !preload_waited;
    }
  }

 private:
  enum class Filling : uint8_t { idle, find, cut, preload, start };

  void find_warp(WarpSet vacant) {
    filling_ = vacant != 0 ? Filling::cut : Filling::find;
    if (vacant != 0) warp_.record.warp = static_cast<uint32_t>(first_of(vacant));
    warp_.record.mask = 0;
  }

  void cut_run(const RunningKernel& kernel) {
    const auto lanes = static_cast<uint32_t>(kernel.lanes());
    const Dim3 size = kernel.size_of(warp_.record.group);
    const uint32_t lane = item_ % lanes;
    const uint32_t length = std::min(size[0] - item_ % size[0], lanes - lane);
    run_ = low_bits(static_cast<int>(length)) << lane;
    item_ += length;
    warp_.record.mask |= run_;
    warp_.ends_group = item_ == size[0] * size[1] * size[2];
    run_ends_warp_ = warp_.ends_group || item_ % lanes == 0;
    next_register_ = 0;
    filling_ = Filling::preload;
  }

  const Context& context_;
  Filling filling_ = Filling::idle;
  WarpStart warp_;
  bool starts_ = false;
  uint32_t item_ = 0;  // The first of the group that has no lane yet.
  LaneMask run_ = 0;   // Lanes whose items lie in one row of the group.
  bool run_ends_warp_ = false;
  uint32_t next_register_ = 0;
  std::optional<Result> preload_;
};

}  // namespace heddle::timing
