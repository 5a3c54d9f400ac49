#pragma once

#include <fmt/format.h>

#include <chrono>
#include <map>
#include <string>

#include "host/driver/driver.h"

namespace heddle {

// Says how far launches have come, and estimates what remains from the pace of their work-groups.
class LaunchProgress {
 public:
  using Time = std::chrono::steady_clock::time_point;

  std::string describe(const LaunchStatistics& so_far, Time now) {
    const uint64_t started = so_far[Counter::groups];
    Sighting& first = first_[so_far.hardware_queue];
    if (so_far.kernel != first.kernel || so_far[Counter::issued] < first.issued_lately ||
        started < first.groups) {
      first = {so_far.kernel, now, started};
    }
    first.issued_lately = so_far[Counter::issued];
    if (first.time == now) logged_ = now;
    double groups = 1;
    for (size_t d = 0; d < 3; ++d) groups *= divide_up(so_far.grid[d], so_far.group[d]);
    std::string text = fmt::format(
        "{}: {} cycles, {} warp instructions, {} of {} work-groups started", so_far.kernel,
        so_far[Counter::cycles], so_far[Counter::issued], started, groups);
    // Once the GPU is full, a group starts whenever one ends.
    const auto ended = static_cast<double>(started - first.groups);
    if (ended == 0 || static_cast<double>(started) == groups) return text;
    const double seconds = std::chrono::duration<double>(now - first.time).count();
    return text + fmt::format(", about {} left", duration_text(seconds * (groups - ended) / ended));
  }

  // True once a minute, while one launch lasts.
  bool is_due_in_log(Time now) {
    if (now - logged_ < std::chrono::minutes(1)) return false;
    logged_ = now;
    return true;
  }

 private:
  struct Sighting {
    std::string kernel;
    Time time;
    uint64_t groups = 0;
    uint64_t issued_lately = 0;
  };

  static std::string duration_text(double seconds) {
    if (seconds < 120) return fmt::format("{:.0f} s", seconds);
    return seconds < 7200 ? fmt::format("{:.0f} min", seconds / 60)
                          : fmt::format("{:.1f} h", seconds / 3600);
  }

  std::map<uint32_t, Sighting> first_;  // Of the launch in each hardware queue.
  Time logged_;
};

}  // namespace heddle
