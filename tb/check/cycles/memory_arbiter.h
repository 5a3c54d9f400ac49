#pragma once

#include <deque>

#include "tb/check/cycles/port_links.h"
#include "tb/check/cycles/warp_sets.h"

namespace heddle::timing {

// Gives a memory port to the cores, or to the banks of a channel. It knows nothing of signals.
class MemoryArbiter {
 public:
  // `guards_reads`: a write waits until its line is not being read.
  MemoryArbiter(int most_reads, bool guards_reads)
      : most_reads_(static_cast<size_t>(std::min(most_reads, 64))), guards_reads_(guards_reads) {}

  [[nodiscard]] bool is_idle() const { return errand_ == Errand::none; }
  [[nodiscard]] const LineRequest& held() const { return held_; }
  [[nodiscard]] bool offers_atomic() const {
    return errand_ == Errand::request && held_.kind == AccessKind::atomic && may_write();
  }
  // The source for which the port has a beat, as a set.
  [[nodiscard]] WarpSet reader(const FromPort& from) const {
    return from.beat && from.beat->reader == Reader::l1 && !reads_.empty() ? reads_.front().source
                                                                           : 0;
  }

  // take(source) hands over the request of the one whose turn it is. `out.takes_line_beat` is set.
  template <typename Take>
  void step(WarpSet offering, Take take, const FromPort& from, ToPort& out) {
    const bool ends_read = reader(from) != 0 && from.beat && from.beat->last && out.takes_line_beat;
    const bool is_miss = held_.kind == AccessKind::miss;
    const bool is_clear = guards_reads_ && errand_ == Errand::request && !is_miss &&
                          std::ranges::count(reads_, held_.line, &Read::line) == 0;
    if (errand_ == Errand::none && offering != 0) {
      turn_ = next_in_turn(offering, turn_);
      held_ = take(first_of(turn_));
      errand_ = Errand::request;
    } else if (errand_ == Errand::answer && from.answers_atomic) {
      errand_ = Errand::none;
    } else if (offers_atomic()) {
      out.atomic = held_;
      if (from.takes_atomic) errand_ = Errand::answer;
    } else if (errand_ == Errand::request && from.has_line_room &&
               (is_miss ? reads_.size() < most_reads_ : may_write())) {
      out.line = held_;
      if (is_miss) reads_.push_back({held_.line, turn_});
      errand_ = Errand::none;
    }
    was_clear_ = is_clear;
    if (ends_read) reads_.pop_front();
  }
  void reset() { turn_ = 0; }

 private:
  enum class Errand : uint8_t { none, request, answer };
  struct Read {
    uint32_t line;
    WarpSet source;
  };

  [[nodiscard]] bool may_write() const { return !guards_reads_ || was_clear_; }

  size_t most_reads_;
  bool guards_reads_;
  Errand errand_ = Errand::none;
  WarpSet turn_ = 0;
  LineRequest held_;
  bool was_clear_ = false;  // Memory owed no read of its line in the previous cycle.
  std::deque<Read> reads_;
};

}  // namespace heddle::timing
