#pragma once

#include <optional>

#include "gen/config/config.h"
#include "isa/device.h"
#include "tools/report/line_history.h"
#include "tools/report/listing.h"
#include "tools/report/timeline.h"

namespace heddle::report {

// Charges each pass through one core's LSU to its instruction and its buffer.
class TrafficMeter {
 public:
  // What is kept between the passes of one access.
  struct Progress {
    LaneMask lanes = 0;  // All of them.
    LaneMask owed = 0;
    uint32_t last_address = 0;
  };

  TrafficMeter(const Config& config, const LaunchHints& hints, const Listing& listing,
               Profile& profile);

  Transaction pass(const AccessRecord& record, uint32_t pc, Progress& progress);

 private:
  struct Place {
    uint32_t buffer = 0;
    uint32_t offset = 0;
  };

  uint32_t buffer_named(const std::string& name);
  Place place_of(uint32_t address, uint32_t pc);
  Outcome outcome_of(const AccessRecord& record, const Instruction& instruction);
  [[nodiscard]] uint64_t fewest_transactions(const Instruction& instruction, LaneMask lanes) const;

  const Config& config_;
  const Listing& listing_;
  Profile& profile_;
  uint32_t line_bytes_;
  bool stores_evict_;
  std::vector<Buffer> buffers_;                   // In order of address.
  std::vector<std::optional<uint32_t>> numbers_;  // Theirs in the profile, once they are used.
  uint32_t private_base_;
  LineHistory history_;
};

}  // namespace heddle::report
