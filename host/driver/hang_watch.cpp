#include "host/driver/hang_watch.h"

#include <algorithm>
#include <utility>

#include "host/driver/device_control.h"

namespace heddle {
namespace {

constexpr uint64_t counts_per_patience = 16;

}  // namespace

uint64_t HangWatch::slice() const {
  if (total_ == 0) return slice_cycles;
  const uint64_t left =
      total_ ? *total_ - std::min(spent_, *total_) : patience_ / counts_per_patience;
  return std::min(slice_cycles - 1, left) + 1;
}

std::optional<std::string> HangWatch::look(const LaunchStatistics& so_far,
                                           const std::function<uint32_t()>& count_warps) {
  const bool is_timed = so_far[Counter::cycles] != 0;
  const std::string_view unit = is_timed ? "cycles" : "warp instructions";
  spent_ = so_far[is_timed ? Counter::cycles : Counter::issued];
  if (total_) {
    if (*total_ == 0 || spent_ <= *total_) return std::nullopt;
    return fmt::format("it has not ended after {} {}; if it is only slow, raise --max-cycles",
                       *total_, unit);
  }
  // No counter has the groups that have ended. But each makes way for another or, once all have
  // started, leaves fewer warps. A launch with no warps is waiting for room, which is no hang.
  if (groups_ != so_far[Counter::groups]) advanced_ = spent_;
  groups_ = so_far[Counter::groups];
  if (spent_ - std::max(advanced_, counted_) >= patience_ / counts_per_patience) {
    counted_ = spent_;
    const uint32_t before = std::exchange(warps_, count_warps());
    if (warps_ < before || warps_ == 0) advanced_ = spent_;
  }
  if (spent_ - advanced_ <= patience_) return std::nullopt;
  return fmt::format(
      "no work-group has ended for {} {}; if it is only slow, give a total with --max-cycles, or 0 "
      "for no limit",
      patience_, unit);
}

}  // namespace heddle
