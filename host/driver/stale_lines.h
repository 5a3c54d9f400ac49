#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "isa/device.h"

namespace heddle {

// What the host has written since the latest packet, so that an L2 can keep all other lines.
class StaleLines {
 public:
  StaleLines(Device& device, bool is_shared)
      : device_(device),
        is_tracked_(is_shared && !device.has_other_writers() &&
                    device.read_register(Register::l2_bytes) != 0) {}

  void add(uint32_t address, uint64_t bytes) {
    if (!is_tracked_ || bytes == 0 || is_everything_) return;
    const Range range{address, static_cast<uint32_t>(address + bytes - 1)};
    if (std::ranges::count(ranges_, range) == 0) ranges_.push_back(range);
    if (ranges_.size() > most_ranges) join_closest();
  }
  void add_everything() { is_everything_ = true; }

  // Tells the L2, and returns the header bit for the next packet. Everything counts as stale up to
  // a packet that finds the GPU idle, since the cycle models can take up an L2 only then.
  uint16_t report(bool is_idle) {
    const std::vector<Range> ranges = std::exchange(ranges_, {});
    if (!is_tracked_ || std::exchange(is_everything_, is_everything_ && !is_idle)) return 0;
    for (const auto& [first, last] : ranges) {
      for (int looks = 0; (device_.read_register(Register::status) & status_dropping) != 0;
           ++looks) {
        if (looks == patience) fail(Status::hardware_wrong, "the L2 stayed busy");
      }
      device_.write_register(Register::l2_stale_first, first);
      device_.write_register(Register::l2_stale_last, last);
    }
    return packet_keeps_l2_bit;
  }

 private:
  using Range = std::pair<uint32_t, uint32_t>;  // With both ends.
  static constexpr size_t most_ranges = 8;      // Each takes a sweep.
  static constexpr int patience = 10'000'000;

  void join_closest() {
    std::ranges::sort(ranges_);
    const auto gap_after = [](auto range) { return int64_t{range[1].first} - range->second; };
    auto closest = ranges_.begin();
    for (auto range = closest; range + 1 != ranges_.end(); ++range)
      closest = gap_after(range) < gap_after(closest) ? range : closest;
    closest->second = std::max(closest->second, closest[1].second);
    ranges_.erase(closest + 1);
  }

  Device& device_;
  bool is_tracked_;
  bool is_everything_ = true;
  std::vector<Range> ranges_;
};

}  // namespace heddle
