#pragma once

#include <map>

#include "tb/check/cycles/gpu.h"
#include "tb/sim/model/model.h"

namespace heddle::timing {

// Checks the AXI4-Lite port and the irq pin in every cycle after reset, and each value read that it
// can know. It keeps what the host has written.
class RegisterPort {
 public:
  RegisterPort(const Ports& ports, const Config& config);

  [[nodiscard]] const Config::Scheduler& tuning() const { return tuning_; }
  [[nodiscard]] uint32_t value(Register offset) const { return held_.at(offset).value; }
  // Whether the doorbell's new value shows from the coming cycle on.
  [[nodiscard]] bool rang() const { return rang_; }
  // The warp that the debug registers look at in this cycle.
  [[nodiscard]] std::optional<uint32_t> probed_warp(uint64_t now) const {
    return read_ && read_->taken + 1 == now ? std::optional(value(Register::debug_warp))
                                            : std::nullopt;
  }

  // `launch` has been stepped, or is null if none is being followed.
  void check(uint64_t now, const Gpu* launch);

 private:
  struct Channel {
    Channel(const Ports& ports, const std::string& name);
    Pin valid;
    Pin ready;
  };
  struct Held {
    uint32_t bits = 0;
    uint32_t value = 0;
  };
  struct Read {
    uint64_t taken = 0;
    uint32_t address = 0;
    uint64_t earliest = 0;  // Answer.
    uint64_t latest = 0;
    std::optional<uint32_t> value{};
  };

  void check_irq(uint64_t now, const Gpu* launch);
  void check_writes(uint64_t now);
  void check_reads(uint64_t now, const Gpu* launch);
  void write(Register offset, uint32_t data, uint32_t strobed_bits);
  [[nodiscard]] size_t counter_at(uint32_t address) const {
    return static_cast<size_t>(std::ranges::find(counters_, address & ~7U) - counters_.begin());
  }
  [[nodiscard]] bool is_counter(uint32_t address) const {
    return counter_at(address) < counters_.size();
  }
  void plan_counter_read(const Gpu* launch);
  [[nodiscard]] std::optional<uint32_t> predict(uint64_t now, const Gpu* launch) const;
  [[nodiscard]] std::optional<uint32_t> predict_launch(uint64_t now, const Gpu& launch) const;

  Channel aw_, w_, b_, ar_, r_;
  Port awaddr_, wdata_, wstrb_, araddr_, rdata_;
  Pin irq_;
  std::map<Register, Held> held_;   // Those that the host cannot change have no bits.
  std::vector<uint32_t> counters_;  // Their offsets, in the order of their turns.
  std::vector<std::string> built_policies_;
  Config::Scheduler tuning_;
  std::optional<uint32_t> write_address_;
  std::optional<uint32_t> write_data_;
  uint32_t write_mask_ = 0;
  bool answering_ = false;
  std::optional<Read> read_;
  bool rang_ = false;
  bool enabled_ = false;
  bool idle_ = true;  // As far as it knows.
  std::optional<bool> pending_ = false;
};

}  // namespace heddle::timing
