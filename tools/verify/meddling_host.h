#pragma once

#include <memory>

#include "isa/device.h"
#include "tb/stimulus/random/dice.h"

namespace heddle {

// Stands between the driver and a device, and does what the driver never would: reads any register
// at any time, spoils a packet, or gives a launch up in the middle. It also keeps changing how
// the kernels share, and chains further packets to the driver's.
class MeddlingHost final : public Device {
 public:
  enum class Mishap : uint8_t { none, abort, bad_packet };

  // Writes and reads back the registers that the driver has yet to set. A launch that issues
  // nothing for `patience` cycles has stalled, however busy the bus is.
  MeddlingHost(std::unique_ptr<Device> device, Dice dice, uint64_t patience, uint64_t most_cycles);

  // The next launch will be given up.
  void plan_abort() { planned_ = Mishap::abort; }
  // The kernels that it has had aborted, and how each packet has ended.
  [[nodiscard]] size_t aborts() const { return aborts_; }
  [[nodiscard]] const std::vector<Fault>& faults() const { return faults_; }

  uint32_t read_register(Register offset) override { return device_->read_register(offset); }
  void write_register(Register offset, uint32_t value) override {
    device_->write_register(offset, value);
  }
  [[nodiscard]] uint64_t memory_base() const override { return device_->memory_base(); }
  [[nodiscard]] uint32_t memory_bytes() const override {
    return device_->memory_bytes() - own_bytes;
  }
  void read_memory(uint32_t address, std::span<uint8_t> bytes) override {
    device_->read_memory(address, bytes);
  }
  void write_memory(uint32_t address, std::span<const uint8_t> bytes) override {
    device_->write_memory(address, bytes);
  }
  void clear_memory(uint32_t address, uint32_t size) override {
    device_->clear_memory(address, size);
  }

  Activity run(uint64_t cycles) override;
  void begin_launch(const LaunchHints& hints) override;
  void finish_launch() override;
  void abandon_launch() override { device_->abandon_launch(); }
  void abandon_queue(uint32_t queue) override { device_->abandon_queue(queue); }

 private:
  static constexpr uint32_t chain_bytes = 1024;  // For each queue.
  static constexpr uint32_t own_bytes = 32 * chain_bytes;

  void give_up_a_slot();
  void change_sharing();
  void drop_lines();
  void look_around();
  void spoil(LaunchHints& hints);
  void chain(LaunchHints& hints);
  void rewrite(const DispatchPacket& packet);

  std::unique_ptr<Device> device_;
  Dice dice_;
  uint64_t patience_;
  uint64_t most_cycles_;  // By its own count, since the core's counter may be what is broken.
  uint64_t cycles_run_ = 0;
  bool shared_;
  CodeObject idler_;  // A kernel that only returns.
  size_t aborts_ = 0;
  std::vector<Fault> faults_;
  uint32_t issued_ = 0;
  uint64_t idle_cycles_ = 0;
  Mishap planned_ = Mishap::none;
  uint64_t cycles_left_ = UINT64_MAX;  // Until the abort.
};

}  // namespace heddle
