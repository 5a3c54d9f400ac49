#pragma once

#include "tb/check/cycles/command_processor.h"

namespace heddle::timing {

// When each of a slot's counters has its turn to be brought up to date and read.
class CounterTurns {
 public:
  // What a read finds. Only `cycles` is known before the packet has ended.
  struct Shown {
    size_t index;
    bool is_final;
    std::optional<uint64_t> cycles;
  };

  CounterTurns(size_t count, bool after_reset)
      : count_(count), left_(after_reset ? count + 1 : 0) {}

  [[nodiscard]] bool settled() const { return left_ == 0; }
  [[nodiscard]] const std::optional<Shown>& shown() const { return shown_; }

  // `cycles` were counted before this one.
  void step(bool begins, bool counting, uint64_t cycles, std::optional<size_t> asked) {
    const bool working = counting || left_ != 0;
    shown_.reset();
    if (working) {
      shown_ = {turn_, false, turn_ == 0 ? std::exchange(total_, cycles) : std::nullopt};
      if (++turn_ == count_) turn_ = 0;
      left_ = counting ? count_ + 1 : left_ - 1;
    } else if (asked && !moving_) {
      shown_ = {*asked, !begins, std::nullopt};
    }
    moving_ = working;
    if (!begins) return;
    turn_ = 0;
    total_.reset();
  }

 private:
  size_t count_;
  size_t left_;
  size_t turn_ = 0;
  bool moving_ = false;
  std::optional<uint64_t> total_;
  std::optional<Shown> shown_;
};

// A packet from its claim on a slot to its end, with its counters.
class KernelSlot {
 public:
  struct Inputs {
    const CommandProcessor::Acts& acts;
    WarpSet aborting_queues;
    bool is_drained;  // Its warps have ended, and memory has all that they wrote.
    WarpSet granted;  // Cores.
    std::optional<size_t> asked_counter;
  };

  KernelSlot(Context& context, uint32_t number, size_t counters, bool after_reset)
      : context_(context), number_(number), turns_(counters, after_reset) {}

  [[nodiscard]] const CounterTurns& turns() const { return turns_; }
  // Of its latest packet, if it has seen one.
  [[nodiscard]] const std::optional<KernelRecord>& record() const { return record_; }
  [[nodiscard]] std::optional<uint32_t> next_packet() const;  // If it is in a chain.
  [[nodiscard]] uint64_t start() const { return start_; }
  [[nodiscard]] bool drains() const { return life_ == Life::drain; }
  // The core that gets the next group.
  [[nodiscard]] WarpSet grant(WarpSet asking) const {
    return holds(context_.are.offering, number_) ? next_in_turn(asking, served_) : 0;
  }
  [[nodiscard]] uint64_t counter(Counter which) const;

  void show(SlotSets& are) const;
  void step(uint64_t now, const Inputs& in);
  void clear_fault() { faulted_ = faulted_ && faults_now_; }
  void reset_cores() { on_the_way_ = {}; }

 private:
  enum class Life : uint8_t { idle, claimed, cut, offer, drain, settle };

  void live(const Inputs& in);

  Context& context_;
  uint32_t number_;
  CounterTurns turns_;
  Life life_ = Life::idle;
  bool is_kernel_ = false;
  bool following_ = false;
  bool dying_ = false;
  bool faulted_ = false;
  bool faults_now_ = false;
  bool hears_fault_ = false;  // One takes a cycle to get here.
  WarpSet served_ = 0;
  std::optional<KernelRecord> record_;
  uint64_t start_ = 0;
  std::array<uint64_t, 2> on_the_way_{};  // Counts of other_kernel.
};

}  // namespace heddle::timing
