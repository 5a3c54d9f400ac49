#pragma once

#include "tb/check/cycles/sharing_control.h"

namespace heddle::timing {

// A work-group that has its room.
struct Placed {
  uint32_t slot = 0;
  Dim3 id{};
  size_t place = 0;
  WarpSet warps = 0;  // That it may use.
  uint32_t group_base = 0;
};

// Finds work-groups room on one core.
class GroupPlacer {
 public:
  GroupPlacer(const Context& context, size_t core, const SharingControl* sharing)
      : context_(context),
        core_(core),
        sharing_(sharing),
        places_(static_cast<size_t>(context.config.target().groups)),
        state_(first_state()) {}

  [[nodiscard]] const Placed* starting() const {
    return state_ == State::start ? &group_ : nullptr;
  }
  // These two are sets of slots.
  [[nodiscard]] WarpSet asks(bool group_started) const;
  [[nodiscard]] WarpSet present(WarpSet occupied) const;

  void step(WarpSet occupied, WarpSet resident, bool granted, bool group_started);

 private:
  enum class State : uint8_t { pick, begin, search, ask, start };
  struct Range {
    int low = 0;
    int high = 0;
  };
  using Ranges = std::array<Range, 3>;

  [[nodiscard]] State first_state() const {
    return context_.slots == 1 ? State::search : State::pick;
  }
  [[nodiscard]] bool is_alone() const {
    return context_.slots == 1 && context_.config.gpu.cores == 1;
  }
  [[nodiscard]] WarpSet wanted() const;
  void try_window(WarpSet occupied, WarpSet resident);
  void fit_ranges(WarpSet occupied, bool granted, bool changed);
  bool move_past_others(WarpSet occupied, size_t resource);

  const Context& context_;
  size_t core_;
  const SharingControl* sharing_;
  size_t places_;
  State state_;
  Placed group_;
  WarpSet was_occupied_ = 0;
  BySlot<int> counts_{};
  BySlot<WarpSet> owned_{};  // Places.

  WarpSet chosen_ = 0;
  WarpSet refused_ = 0;
  bool outdated_ = false;
  Ranges sought_;
  std::array<Ranges, 32> held_;
};

}  // namespace heddle::timing
