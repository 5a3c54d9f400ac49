#include "host/devices/serial/serial_device.h"

#include <algorithm>

#include "host/driver/device_control.h"

namespace heddle {
namespace {

// Far more cycles than a core with on-chip RAM can work without issuing.
constexpr uint32_t longest_silence = 1 << 18;
// So that the reply comes well within the bridge's time-out.
constexpr uint16_t max_clear_bytes = 4096;

class SerialDevice final : public Device {
 public:
  explicit SerialDevice(std::shared_ptr<Bridge> bridge) : bridge_(std::move(bridge)) {}

  uint32_t read_register(Register offset) override {
    return little_endian_word(
        bridge_->ask({BridgeOperation::read_register, static_cast<uint32_t>(offset), 4}));
  }
  void write_register(Register offset, uint32_t value) override {
    bridge_->ask({BridgeOperation::write_register, static_cast<uint32_t>(offset), 4,
                  little_endian_bytes(value)});
  }

  [[nodiscard]] uint64_t memory_base() const override { return 0; }
  [[nodiscard]] uint32_t memory_bytes() const override { return bridge_->memory_bytes(); }

  void read_memory(uint32_t address, std::span<uint8_t> bytes) override {
    in_pieces(bytes.size(), max_payload_bytes, [&](uint32_t offset, uint16_t count) {
      std::ranges::copy(bridge_->ask({BridgeOperation::read_memory, address + offset, count}),
                        bytes.begin() + offset);
    });
  }
  void write_memory(uint32_t address, std::span<const uint8_t> bytes) override {
    in_pieces(bytes.size(), max_payload_bytes, [&](uint32_t offset, uint16_t count) {
      const std::span piece = bytes.subspan(offset, count);
      bridge_->ask({BridgeOperation::write_memory, address + offset, count,
                    Bytes(piece.begin(), piece.end())});
    });
  }
  void clear_memory(uint32_t address, uint32_t size) override {
    in_pieces(size, max_clear_bytes, [&](uint32_t offset, uint16_t count) {
      bridge_->ask({BridgeOperation::clear_memory, address + offset, count});
    });
  }

  // Any time may pass between two reads. In this order, the silence that is measured lies between
  // two equal counts, and before a look at the interrupt.
  Activity run(uint64_t /*cycles*/) override {
    const uint32_t silence = read_register(Register::clock_low) - issued_at_;
    if (read_register(Register::interrupt_status) != 0) return Activity::interrupt;
    // A kernel may wait for room for as long as another issues.
    const uint32_t issued = read_issued(*this, read_register(Register::kernel_slots));
    if (issued == issued_) return silence > longest_silence ? Activity::stalled : Activity::running;
    issued_ = issued;
    issued_at_ = read_register(Register::clock_low);
    return Activity::running;
  }

  void begin_launch(const LaunchHints& /*hints*/) override { issued_.reset(); }
  void finish_launch() override {}
  void abandon_launch() override {}

 private:
  template <typename Transfer>
  static void in_pieces(size_t size, uint16_t most, Transfer transfer) {
    for (uint32_t offset = 0; offset < size; offset += most) {
      transfer(offset, static_cast<uint16_t>(std::min<size_t>(most, size - offset)));
    }
  }

  std::shared_ptr<Bridge> bridge_;
  std::optional<uint32_t> issued_;
  uint32_t issued_at_ = 0;
};

}  // namespace

std::unique_ptr<Device> make_serial_device(std::shared_ptr<Bridge> bridge) {
  return std::make_unique<SerialDevice>(std::move(bridge));
}

}  // namespace heddle
