#pragma once

#include "host/driver/driver.h"

namespace heddle {

// A launch from its submission to its ending. It stays in one place, since `hints` points into it.
struct Job {
  void cancel() {
    if (!error)
      error.emplace(Status::failure, fmt::format("kernel {} was cancelled", statistics.kernel));
  }

  Ticket ticket = 0;
  LaunchHints hints;
  std::vector<Buffer> scratch;  // Device memory that lasts as long as this.
  uint32_t printf_buffer = 0;
  std::string stray_read;
  LaunchStatistics statistics;
  std::optional<Error> error;
  bool reached_device = false;

  std::optional<uint64_t> cycle_limit;  // Of a sample.
  bool is_cut = false;                  // There. Then `error` means no more than that.
  // Cycles and instructions at the first and the latest look at which a sample was in its stride.
  struct Look {
    uint64_t cycles = 0;
    uint64_t issued = 0;
  } first_look, last_look;
};

}  // namespace heddle
