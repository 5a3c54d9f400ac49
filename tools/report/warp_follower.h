#pragma once

#include "tools/report/traffic_meter.h"

namespace heddle::report {

// What the warps of a launch write to.
struct LaunchContext {
  const Listing& listing;
  Profile& profile;
  Timeline& timeline;
  size_t profile_number;
  size_t launch_number;
  size_t lanes;
};

// Follows the instructions of one warp from decode to their end, and charges each of the warp's
// cycles to a state and an instruction. It ignores a record that fits no instruction, since the
// hardware may be wrong.
class WarpFollower {
 public:
  explicit WarpFollower(const LaunchContext& context) : context_(context) {}

  void start(const StartRecord& record);
  void decode(const IssueRecord& record);
  void grant(uint64_t cycle);
  void issue(const IssueRecord& record);
  Outcome access(const AccessRecord& record, TrafficMeter& meter);
  void write(const WriteRecord& record);
  void end_launch(uint64_t cycle);

  // Of the instruction at the head of the I-buffer.
  [[nodiscard]] Unit next_unit() const;
  // From this cycle on. Given State::result, it finds out whether that is memory's.
  void enter(State state, uint64_t cycle);

 private:
  static constexpr int32_t none = -1;

  // An instruction that is decoded and not finished.
  struct Flight {
    uint32_t pc = 0;
    Unit unit = Unit::control;
    uint64_t decoded = 0;
    TrafficMeter::Progress access{};
    LaneMask unwritten = 0;
    std::optional<int32_t> awaited{};  // The PC of the access that it depends on, or none.
    WarpLife* life = nullptr;          // If the timeline has it,
    size_t execution = 0;              // and where.

    [[nodiscard]] Execution* detail() const {
      return life == nullptr ? nullptr : &life->executions[execution];
    }
  };

  [[nodiscard]] int32_t find_awaited() const;
  void charge(uint64_t until);
  WarpLife& life(uint64_t now);
  void keep_detail(Flight& flight, uint64_t cycle);
  void retire_if_done(size_t index, uint64_t cycle);

  const LaunchContext& context_;
  std::vector<Flight> flights_;  // In program order.
  size_t issued_ = 0;            // How many of them are.
  size_t granted_ = 0;
  PathStack stack_;
  bool stack_changed_ = true;  // Since the timeline's last copy.

  State state_ = State::absent;
  uint64_t since_ = 0;
  uint32_t site_ = 0;       // The PC that the state is charged to.
  int32_t awaited_ = none;  // In State::memory.
  uint32_t idle_site_ = 0;  // The PC to charge while the I-buffer is empty.

  StartRecord start_{};
  WarpLife* life_ = nullptr;
};

}  // namespace heddle::report
