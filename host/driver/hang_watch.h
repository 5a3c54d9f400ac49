#pragma once

#include <functional>
#include <optional>
#include <string>

#include "host/driver/driver.h"

namespace heddle {

inline constexpr std::array watched_counters{Counter::cycles, Counter::issued,
                                             Counter::lane_instructions, Counter::groups};

// Decides when one launch has gone on for too long.
class HangWatch {
 public:
  explicit HangWatch(const DriverOptions& options)
      : total_(options.max_cycles), patience_(options.patience) {}

  // How long the device may run before the next look.
  [[nodiscard]] uint64_t slice() const;

  // The reason to give up, if there is one. `so_far` has the watched counters.
  // `count_warps` gives its resident warps, which is slow, and so is seldom asked.
  std::optional<std::string> look(const LaunchStatistics& so_far,
                                  const std::function<uint32_t()>& count_warps);

 private:
  std::optional<uint64_t> total_;
  uint64_t patience_;
  uint64_t spent_ = 0;
  uint64_t advanced_ = 0;  // When a group was last seen to have ended.
  uint64_t counted_ = 0;   // When warps_ was.
  uint64_t groups_ = 0;
  uint32_t warps_ = 0;
};

}  // namespace heddle
