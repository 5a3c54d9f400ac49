#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "isa/counters.h"
#include "isa/device.h"
#include "isa/emulator/loop_watch.h"

namespace heddle {

class MistakeFinder;

struct FaultRecord {
  Fault cause = Fault::none;
  uint32_t pc = 0;
  uint32_t address = 0;
  uint32_t warp = 0;
  uint32_t lane = 0;

  bool operator==(const FaultRecord&) const = default;
};

// Runs one packet without timing. It holds as many groups as the hardware would, and their warps
// take turns, an instruction each.
class EmulatedCore {
 public:
  // With `hints`, which must outlive the core, it also makes the checks of kernel_checks.h. The
  // first groups may be left out, where another device has run them.
  EmulatedCore(const Target& target, DeviceMemory& memory, const DispatchPacket& packet,
               uint32_t private_base, const LaunchHints* hints, uint32_t groups_left_out = 0);
  EmulatedCore(const EmulatedCore&) = delete;
  EmulatedCore& operator=(const EmulatedCore&) = delete;
  ~EmulatedCore();

  void run(uint64_t instructions);

  [[nodiscard]] bool ended() const { return live_groups_ == 0 || fault_.cause != Fault::none; }
  [[nodiscard]] bool endless() const;
  [[nodiscard]] const FaultRecord& fault() const { return fault_; }
  [[nodiscard]] uint64_t counter(Counter which) const {
    return counters_[static_cast<size_t>(which)];
  }
  // Null unless the slot holds a warp that has not ended.
  [[nodiscard]] const Warp* warp(size_t slot) const;

 private:
  struct Slot {
    std::optional<Warp> warp;
    LoopWatch watch;
    size_t place = 0;
  };

  void start_group(size_t place);
  void synchronise(size_t place);
  void execute(uint32_t slot, Warp& warp);
  void execute_control(uint32_t slot, Warp& warp, const Decoded& instruction);
  bool access_quickly(uint32_t slot, Warp& warp, const Decoded& instruction);
  template <typename Word>
  void move(Warp& warp, const Decoded& instruction, uint8_t* base, const LaneValues& addresses,
            const Reach& reach);
  void execute_access(uint32_t slot, Warp& warp, const Decoded& instruction);
  uint8_t* locate(const MemoryAccess& access, uint32_t slot, size_t lane);
  void store(uint8_t* place, uint32_t value, uint32_t bytes);
  void count(Counter which, uint64_t amount = 1) {
    counters_[static_cast<size_t>(which)] += amount;
  }

  DeviceMemory& memory_;
  const LaunchHints* hints_;
  RunningKernel kernel_;
  std::unique_ptr<MistakeFinder> finder_;
  LaneMask all_lanes_ = low_bits(static_cast<int>(kernel_.lanes()));
  // The group in place P has the slots from P × warps_per_group_, and group_memories_[P].
  size_t warps_per_group_ = 0;
  std::vector<Slot> slots_;
  std::vector<std::vector<uint8_t>> group_memories_;
  std::optional<Dim3> next_group_ = Dim3{};
  int live_groups_ = 0;
  uint32_t turn_ = 0;
  uint64_t epoch_ = 0;
  FaultRecord fault_;
  std::array<uint64_t, counter_table.size()> counters_{};
};

}  // namespace heddle
