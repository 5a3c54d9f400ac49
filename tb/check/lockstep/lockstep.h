// Follows the trace port through one launch and checks each record against the emulator's warps.
//
// An issued instruction is executed as soon as its registers are known. That leaves debts which
// later records must pay: register writes and memory accesses. A record that pays no
// debt, or a debt left at the end, is Status::hardware_wrong.
//
// lockstep.cpp has the warps' lives, lockstep_registers.cpp their instructions and writes, and
// lockstep_memory.cpp their accesses. Warps are numbered core by core.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "isa/emulator/emulated_core.h"
#include "tb/check/lockstep/global_memory.h"
#include "tb/check/lockstep/mismatch.h"
#include "tb/check/lockstep/outcomes.h"

namespace heddle {

class Lockstep {
 public:
  // `outcomes` has one for each core, or is null.
  Lockstep(const Target& target, const DeviceMemory& memory, LaunchHints hints,
           GlobalMemory& global, Outcomes* outcomes = nullptr);
  Lockstep(const Lockstep&) = delete;
  Lockstep& operator=(const Lockstep&) = delete;
  ~Lockstep();

  // The records of one cycle come in this order.
  void follow(const StartRecord& record);
  void follow(const IssueRecord& record);
  void follow(const AccessRecord& record);
  void follow(const WriteRecord& record);

  [[nodiscard]] bool has_live_warp() const { return std::ranges::any_of(slots_, &Slot::live); }
  // Whether the kernel provably never ends. It takes two calls to know. `settle` is the longest
  // that the dispatcher can take to start a group for which there is room.
  bool endless(uint64_t cycle, uint64_t settle);
  // Throws if the core owes a fault.
  void require_no_fault(uint64_t cycle) const;
  void finish(uint64_t cycle, const FaultRecord& fault, const CounterValues& counters);
  // In a chain, the hardware's counters run on. So one kernel's counts are the next one's start.
  CounterValues hand_over(uint64_t cycle);
  void take_over(const CounterValues& counts) { counters_ = counts; }

 private:
  struct Group {
    std::vector<ShadowByte> memory;
    std::vector<uint32_t> slots;  // Of the warps that have started and not ended.
    uint64_t unstarted = 0;       // One bit for each warp.
    uint64_t barriers = 0;
    // Accesses owed since the last barrier and from before it: to global, and to group memory.
    std::array<int, 2> recent{};
    std::array<int, 2> earlier{};
  };

  struct OwedWrite {
    uint64_t serial = 0;
    uint64_t cycle = 0;  // Of the issue.
    uint32_t pc = 0;
    uint8_t reg = 0;
    bool ftz = false;
    const InstructionRow* row = nullptr;
    LaneMask lanes = 0;    // Not yet written.
    LaneMask known = 0;    // `values` has their results.
    LaneMask bounded = 0;  // A clock, or a native function whose source is in `values`.
    LaneMask free = 0;     // Computed from something uninitialised: any value is right.
    LaneValues values;
  };

  struct OwedAccess : MemoryAccess {
    uint64_t serial = 0;
    LaneMask undefined_data = 0;
    std::shared_ptr<Group> group{};  // A store may outlive its warp.
    uint64_t barriers = 0;
  };

  // One of the core's places for a warp.
  struct Slot {
    std::optional<Warp> warp;
    std::shared_ptr<Group> group;
    LoopWatch watch;
    std::deque<IssueRecord> issued;  // Not yet executed.
    std::deque<OwedWrite> writes;
    std::deque<OwedAccess> accesses;
    std::array<LaneMask, max_registers> unknown{};  // Lanes that await the hardware or memory.
    int unknown_registers = 0;
    std::vector<std::pair<LaneMask, LaneValues>> preloads;  // By register, for the next warp.
    std::optional<FaultRecord> fault;                       // An instruction it cannot pass.

    [[nodiscard]] bool live() const {
      return warp && warp->simt().state() != SimtStack::State::ended;
    }
  };

  template <typename... Args>
  [[noreturn]] void mismatch(const Place& place, fmt::format_string<Args...> format,
                             Args&&... args) const {
    report_mismatch(hints_, place, fmt::format(format, std::forward<Args>(args)...));
  }
  void count(Counter which, uint64_t amount = 1) {
    counters_[static_cast<size_t>(which)] += amount;
  }

  [[nodiscard]] uint32_t number_of(const Record& record) const {
    return record.core * static_cast<uint32_t>(target_.warps) + record.warp;
  }
  [[nodiscard]] Record record_of(uint64_t cycle, uint32_t number) const {
    const auto warps = static_cast<uint32_t>(target_.warps);
    return {.cycle = cycle, .core = number / warps, .warp = number % warps};
  }
  [[nodiscard]] FaultRecord control_fault(Fault cause, const IssueRecord& record) const;
  Slot& slot_of(const Record& record);
  std::shared_ptr<Group> join_group(const StartRecord& record);
  void check_preloads(const StartRecord& record, Slot& slot);
  void synchronise(const Record& record, Slot& slot);
  void check_fault(uint64_t cycle, const FaultRecord& fault);
  void check_nothing_owed(uint64_t cycle) const;
  void check_counters(const CounterValues& counters) const;

  void catch_up(Slot& slot);
  bool try_execute(Slot& slot, const IssueRecord& record);
  void execute_control(Slot& slot, const IssueRecord& record, const Decoded& instruction);
  void execute_arithmetic(Slot& slot, const IssueRecord& record, const Decoded& instruction);
  OwedWrite& owe_write(Slot& slot, const IssueRecord& record, const Decoded& instruction,
                       size_t word);
  static void await(Slot& slot, size_t reg, LaneMask lanes);
  static void learn(Slot& slot, size_t reg, LaneMask lanes, const uint32_t* values);
  void take_preload(Slot& slot, const WriteRecord& record);
  void check_values(const OwedWrite& owed, const WriteRecord& record) const;

  void execute_access(Slot& slot, const IssueRecord& record, const Decoded& instruction);
  void note_addresses(const OwedAccess& owed, const Record& record);
  std::deque<OwedAccess>::iterator find_access(Slot& slot, const AccessRecord& record) const;
  void check_access(const OwedAccess& owed, const AccessRecord& record) const;
  void perform_in_group(Slot& slot, const OwedAccess& owed, const AccessRecord& record);
  void perform_global(Slot& slot, const OwedAccess& owed, const AccessRecord& record);
  template <typename Load>
  static void deliver(Slot& slot, uint64_t serial, LaneMask lanes, Load load);
  template <typename Store>
  void for_each_store(const OwedAccess& owed, const AccessRecord& record, Store store) const;
  [[nodiscard]] FaultRecord fault_of(const OwedAccess& owed, uint32_t slot, size_t lane) const;

  Target target_;
  uint32_t line_bytes_;
  LaunchHints hints_;
  Outcomes* outcomes_;
  GlobalMemory& global_;
  RunningKernel kernel_;
  std::unique_ptr<MistakeFinder> finder_;
  std::vector<Slot> slots_;
  std::map<Dim3, std::shared_ptr<Group>> groups_;  // Started and not ended.
  // Every group before `next_group_` has started, and so have those in `started_early_`.
  std::optional<Dim3> next_group_ = Dim3{};
  std::set<Dim3> started_early_;
  CounterValues counters_{};
  uint64_t serial_ = 0;  // Numbers the instructions as they are executed.
  uint64_t& epoch_;      // See LoopWatch. Kernels that can steer each other have one between them.

  struct Suspicion {
    uint64_t epoch;
    uint64_t serial;
    uint64_t cycle;
  };
  std::optional<Suspicion> suspicion_;  // When every warp was first seen to loop.
};

}  // namespace heddle
