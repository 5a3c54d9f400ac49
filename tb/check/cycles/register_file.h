#pragma once

#include <map>

#include "tb/check/cycles/context.h"

namespace heddle::timing {

// The registers that describe the hardware, and those that keep what the host writes.
class RegisterFile {
 public:
  explicit RegisterFile(const Config& config);

  [[nodiscard]] const Settings& settings() const { return settings_; }
  Settings& settings() { return settings_; }
  // Nothing if it is none of these.
  [[nodiscard]] std::optional<uint32_t> read(Register offset) const;
  [[nodiscard]] uint32_t value(Register offset) const { return read(offset).value_or(0); }
  // The selected queue or slot, unless there is none of that number.
  [[nodiscard]] std::optional<size_t> queue() const {
    return below(Register::queue_select, config_.gpu.queues);
  }
  [[nodiscard]] std::optional<size_t> slot() const {
    return below(Register::slot_select, config_.kernel_slots());
  }

  // `data` has only the strobed bits.
  void write(Register offset, uint32_t data, uint32_t strobed_bits);

 private:
  struct Held {
    uint32_t bits = 0;                // That the host can change.
    std::vector<uint32_t> values{0};  // One, or one for each queue.
  };

  [[nodiscard]] std::optional<size_t> below(Register select, int count) const {
    return int64_t{value(select)} < count ? std::optional<size_t>(value(select)) : std::nullopt;
  }
  void update_settings();

  const Config& config_;
  std::map<Register, Held> held_;
  Settings settings_;
};

}  // namespace heddle::timing
