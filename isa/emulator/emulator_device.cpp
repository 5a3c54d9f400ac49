#include "isa/emulator/emulator_device.h"

#include <map>
#include <utility>

#include "isa/emulator/emulated_core.h"
#include "isa/emulator/modelled_device.h"
#include "isa/family.h"

namespace heddle {
namespace {

constexpr uint32_t index_mask = 0xFFFF;

class EmulatorDevice final : public ModelledDevice {
 public:
  EmulatorDevice(const Target& target, std::shared_ptr<DeviceMemory> memory, bool check)
      : ModelledDevice(std::move(memory)), target_(target), check_(check) {
    const auto set = [&](Register offset, int value) {
      registers_[offset] = static_cast<uint32_t>(value);
    };
    registers_[Register::magic] = heddle_magic;
    registers_[Register::version] = register_map_version;
    set(Register::cores, 1);
    set(Register::lanes, target.lanes);
    set(Register::warps, target.warps);
    set(Register::schedulers, target.schedulers);
    set(Register::groups, target.groups);
    set(Register::register_rows, target.register_rows);
    set(Register::register_banks, target.register_banks);
    set(Register::register_read_ports, target.register_read_ports);
    set(Register::group_memory_bytes, target.group_memory_bytes);
    registers_[Register::features] = features_of(target);
    set(Register::policies, -1);
    set(Register::queue_size, 1);
  }

  uint32_t read_register(Register offset) override {
    if (offset == Register::status) {
      return (queued() ? status_busy : 0) | (faulted() ? status_fault : 0);
    }
    if (offset >= Register::debug_state && offset <= Register::debug_mask_high) {
      return read_debug(offset);
    }
    const auto address = static_cast<uint32_t>(offset);
    for (const CounterRow& row : counter_table) {
      if (core_ && counter_offset(row.counter) == (address & ~7U))
        return static_cast<uint32_t>(total(row.counter) >> (address % 8 * 8));
    }
    return registers_[offset];
  }

  void write_register(Register offset, uint32_t value) override {
    const auto* row = std::ranges::find(register_table, offset, &RegisterRow::offset);
    if (row == register_table.end() || row->access == Access::read || is_shared(offset)) return;
    if (offset == Register::control) {
      if ((value & control_abort) == 0) return;
      if (std::exchange(running_, false)) registers_[Register::interrupt_status] = 1;
      registers_[Register::read_index] = registers_[Register::doorbell];
    } else if (offset == Register::interrupt_status) {
      registers_[offset] &= ~value;
    } else if (offset == Register::fault_cause) {
      registers_[offset] = 0;
    } else {
      registers_[offset] = offset == Register::doorbell ? value & index_mask : value;
    }
  }

  [[nodiscard]] uint64_t memory_base() const override { return 0; }

  Activity run(uint64_t cycles) override {
    if (!running_ && queued() && !faulted()) start_packet();
    if (running_) {
      core_->run(cycles);
      if (core_->ended() && !continue_chain()) end_packet();
    }
    if ((registers_[Register::interrupt_status] & registers_[Register::interrupt_enable]) != 0) {
      return Activity::interrupt;
    }
    if (running_ && core_->endless()) throw KernelError(std::string(endless_loop_reason), 0, true);
    if (running_) return Activity::running;
    return queued() && !faulted() ? Activity::running : Activity::stalled;
  }

  void begin_launch(const LaunchHints& hints) override { hints_ = hints; }
  void finish_launch() override {}
  void abandon_launch() override {}

 private:
  bool queued() { return registers_[Register::doorbell] != registers_[Register::read_index]; }
  bool faulted() { return registers_[Register::fault_cause] != 0; }

  void start_packet() {
    const uint32_t place =
        registers_[Register::read_index] & (registers_[Register::queue_size] - 1);
    earlier_ = {};
    start(memory_.object_at<DispatchPacket>(registers_[Register::queue_base] +
                                            place * sizeof(DispatchPacket)));
    running_ = true;
  }

  void start(const DispatchPacket& packet) {
    packet_ = packet;
    registers_[Register::next_packet] = packet.next();
    core_ = std::make_unique<EmulatedCore>(
        target_, memory_, packet, registers_[Register::private_base],
        check_ && hints_ ? &*hints_ : nullptr, hints_ ? hints_->groups_left_out : 0);
  }

  uint64_t total(Counter counter) {
    return earlier_[static_cast<size_t>(counter)] + core_->counter(counter);
  }

  bool continue_chain() {
    if (hints_ && hints_->child != 0)
      hints_->family->children.back().warp_instructions = core_->counter(Counter::issued);
    if (!target_.device_queue || !packet_.continues() || core_->fault().cause != Fault::none)
      return false;
    const auto entry = memory_.object_at<QueueEntry>(packet_.next_address());
    if (!packet_.is_followed_by(entry.packet)) return false;
    for (const CounterRow& row : counter_table)
      earlier_[static_cast<size_t>(row.counter)] = total(row.counter);
    hints_ = hints_ && hints_->family ? hints_->family->hints_of(*hints_, entry, hints_->child + 1)
                                      : std::nullopt;
    if (hints_) hints_->family->add(*hints_);
    start(entry.packet);
    return true;
  }

  void end_packet() {
    const FaultRecord& fault = core_->fault();
    registers_[Register::fault_cause] = static_cast<uint32_t>(fault.cause);
    registers_[Register::fault_pc] = fault.pc;
    registers_[Register::fault_address] = fault.address;
    registers_[Register::fault_source] = fault.lane | fault.warp << 8;
    registers_[Register::read_index] = (registers_[Register::read_index] + 1) & index_mask;
    registers_[Register::interrupt_status] = 1;
    running_ = false;
  }

  uint32_t read_debug(Register offset) {
    const Warp* warp = running_ ? core_->warp(registers_[Register::debug_warp]) : nullptr;
    if (warp == nullptr) return 0;
    const SimtStack& simt = warp->simt();
    if (offset == Register::debug_pc) return simt.pc();
    if (offset == Register::debug_mask_low) return static_cast<uint32_t>(simt.mask());
    if (offset == Register::debug_mask_high) return static_cast<uint32_t>(simt.mask() >> 32);
    const WarpState state =
        simt.state() == SimtStack::State::running ? WarpState::ready : WarpState::barrier;
    return static_cast<uint32_t>(state) | static_cast<uint32_t>(simt.depth()) << 8;
  }

  Target target_;
  bool check_;
  std::map<Register, uint32_t> registers_;
  std::optional<LaunchHints> hints_;
  std::unique_ptr<EmulatedCore> core_;  // Of the latest packet, whose counters stay readable.
  DispatchPacket packet_;
  CounterValues earlier_{};  // Of those before it in its chain.
  bool running_ = false;
};

}  // namespace

std::unique_ptr<Device> make_emulator_device(const Target& target,
                                             std::shared_ptr<DeviceMemory> memory, bool check) {
  return std::make_unique<EmulatorDevice>(target, std::move(memory), check);
}

}  // namespace heddle
