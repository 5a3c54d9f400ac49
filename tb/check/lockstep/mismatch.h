#pragma once

#include <fmt/format.h>

#include <optional>
#include <string>

#include "isa/device.h"
#include "tb/trace/records.h"

namespace heddle {

// Where the hardware went wrong.
struct Place {
  Record record;
  std::optional<uint32_t> pc{};
  std::optional<size_t> lane{};
};

// Throws Status::hardware_wrong, naming cycle, core, warp, lane, instruction and source line.
[[noreturn]] void report_mismatch(const LaunchHints& hints, const Place& place,
                                  const std::string& what);

}  // namespace heddle
