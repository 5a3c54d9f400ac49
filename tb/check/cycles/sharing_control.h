#pragma once

#include "tb/check/cycles/command_processor.h"
#include "tb/check/cycles/policy.h"

namespace heddle::timing {

// Which kernels may place work-groups on each core, and how many.
class SharingControl {
 public:
  explicit SharingControl(Context& context)
      : context_(context), permitted_(static_cast<size_t>(context.config.gpu.cores)) {}

  // The slots that may add a group to those that they hold on this core.
  [[nodiscard]] WarpSet may_place(size_t core, const BySlot<int>& held) const {
    WarpSet slots = permitted_[core];
    for_each_lane(slots, [&](size_t k) { place(slots, k, held[k] < limits_[k]); });
    return slots;
  }
  [[nodiscard]] int granted(size_t slot) const { return granted_[slot]; }

  void step(const CommandProcessor::Acts& acts, const Ages& ages);

 private:
  void permit(bool is_filled, const Ages& ages);
  void fill();
  void linger(const CommandProcessor::Acts& acts);

  Context& context_;
  std::vector<WarpSet> permitted_;
  BySlot<int> limits_{};
  BySlot<int> granted_{};
  WarpSet lingering_ = 0;
  int lingered_ = 0;
  WarpSet was_counted_ = 0;
  WarpSet was_claiming_ = 0;

  // The fair shares, as far as they have been filled.
  WarpSet open_ = 0;
  std::optional<size_t> chosen_;
  BySlot<int> groups_{};
  std::array<int, 3> left_{};
  int places_left_ = 0;
};

}  // namespace heddle::timing
