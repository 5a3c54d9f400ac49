#pragma once

#include <bitset>
#include <vector>

#include "tb/check/cycles/code.h"
#include "tb/check/cycles/queues.h"
#include "tb/check/cycles/warp_sets.h"

namespace heddle::timing {

// An instruction has finished, as far as later ones need to know.
struct Release {
  uint32_t warp = 0;
  const Facts* facts = nullptr;
};

// What the warps' next instructions are like. Each set is within `buffered`.
struct NextInstructions {
  WarpSet buffered = 0;
  WarpSet independent = 0;
  std::array<WarpSet, 5> by_unit{};
  WarpSet read_l1 = 0;
  WarpSet global = 0;

  [[nodiscard]] WarpSet need(Unit unit) const { return by_unit[static_cast<size_t>(unit)]; }
};

// The I-buffers and the scoreboard. Where the hardware compares entries at decode, this keeps a bit
// for each register that a granted instruction has yet to write.
class Scoreboard {
 public:
  explicit Scoreboard(const Config& config)
      : entries_(config.core.scoreboard),
        warps_(static_cast<size_t>(config.warps_per_scheduler())) {}

  [[nodiscard]] const NextInstructions& next() const { return next_; }
  [[nodiscard]] const Op& next_of(size_t warp) const { return warps_[warp].buffer.front(); }
  // Those for which fetch sees a free entry.
  [[nodiscard]] WarpSet with_entry() const { return with_entry_; }

  // Fetch hears of a release after one cycle, decode after two and the scheduler after three.
  void release(uint64_t now, const Release& release) { to_fetch_.put(now + 1, release); }

  void begin_cycle(uint64_t now) {
    while (to_scheduler_.has(now)) {
      const Release done = to_scheduler_.take();
      Warp& warp = warps_[done.warp];
      warp.unwritten &= ~done.facts->written;
      --warp.unfinished;
      look_at(done.warp);
    }
    while (to_decode_.has(now)) {
      --warps_[to_decode_.next().warp].entries_at_decode;
      to_scheduler_.put(now + 1, to_decode_.take());
    }
    while (to_fetch_.has(now)) {
      --warps_[to_fetch_.next().warp].entries_at_fetch;
      with_entry_ |= only(to_fetch_.next().warp);
      to_decode_.put(now + 1, to_fetch_.take());
    }
  }

  // False if the instruction needs an entry and finds none.
  bool accept(const Op& op) {
    Warp& warp = warps_[op.warp];
    if (op.facts->unit != Unit::control) {
      if (warp.entries_at_decode == entries_) return false;
      ++warp.entries_at_decode;
      place(with_entry_, op.warp, ++warp.entries_at_fetch < entries_);
    }
    warp.buffer.push(op);
    if (warp.buffer.size() == 1) look_at(op.warp);
    return true;
  }

  Op grant(size_t number) {
    Warp& warp = warps_[number];
    const Op op = warp.buffer.pop();
    warp.unwritten |= op.facts->written;
    if (op.facts->unit != Unit::control) ++warp.unfinished;
    next_.by_unit[static_cast<size_t>(op.facts->unit)] &= ~only(number);
    for (WarpSet* set : {&next_.buffered, &next_.independent, &next_.read_l1, &next_.global})
      *set &= ~only(number);
    look_at(number);
    return op;
  }

 private:
  struct Warp {
    Ring<Op, 4> buffer;
    std::bitset<max_registers> unwritten;
    int unfinished = 0;
    int entries_at_fetch = 0;
    int entries_at_decode = 0;
  };

  void look_at(size_t number) {
    const Warp& warp = warps_[number];
    if (warp.buffer.empty()) return;
    const Facts& facts = *warp.buffer.front().facts;
    const bool waits =
        (facts.drains && warp.unfinished > 0) || (warp.unwritten & facts.named).any();
    next_.buffered |= only(number);
    next_.by_unit[static_cast<size_t>(facts.unit)] |= only(number);
    place(next_.independent, number, !waits);
    place(next_.read_l1, number, facts.reads_l1);
    place(next_.global, number, facts.is_global);
  }

  int entries_;
  std::vector<Warp> warps_;
  NextInstructions next_;
  WarpSet with_entry_ = every_warp;
  Pipe<Release> to_fetch_;
  Pipe<Release> to_decode_;
  Pipe<Release> to_scheduler_;
};

}  // namespace heddle::timing
