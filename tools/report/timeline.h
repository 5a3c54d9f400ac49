// The window of cycles that a report keeps in full.
#pragma once

#include <algorithm>
#include <deque>
#include <vector>

#include "tb/trace/records.h"
#include "tools/report/path_stack.h"

namespace heddle::report {

struct Transaction {
  uint64_t cycle = 0;
  Outcome outcome = Outcome::hit;
  LaneMask mask = 0;
  uint32_t buffer = 0;  // An index into Profile::buffers.
  uint32_t offset = 0;  // Of the line.
};

// One warp's run of one instruction. A cycle is 0 if the launch ended before it.
struct Execution {
  uint32_t pc = 0;
  LaneMask mask = 0;
  uint64_t decoded = 0;
  uint64_t granted = 0;
  uint64_t issued = 0;
  uint64_t finished = 0;
  size_t stack = 0;      // An index into WarpLife::stacks.
  int32_t awaited = -1;  // The PC of the access that it depended on.
  std::vector<Transaction> transactions{};
};

// A warp from its start to its end, as far as that lies in the window.
struct WarpLife {
  struct Span {
    State state;
    uint64_t cycles;
  };

  size_t profile = 0;
  size_t launch = 0;
  StartRecord start{};
  uint64_t first_cycle = 0;
  std::vector<Span> spans{};  // End to end.
  std::vector<Execution> executions{};
  std::vector<std::vector<PathStack::Frame>> stacks{};
};

// Ends the window early once its contents would take too much of the page.
class Timeline {
 public:
  Timeline(uint64_t first, uint64_t last, size_t bytes)
      : first_(first), last_(last), bytes_left_(bytes) {}

  [[nodiscard]] uint64_t first() const { return first_; }
  [[nodiscard]] uint64_t last() const { return last_; }
  [[nodiscard]] bool is_cut() const { return bytes_left_ == 0; }
  [[nodiscard]] bool covers(uint64_t cycle) const { return cycle >= first_ && cycle <= last_; }

  // Charges `numbers` numbers and `masks` masks, each of `lanes` bits, as JSON spells them.
  void spend(uint64_t now, size_t numbers, size_t masks = 0, size_t lanes = 0) {
    bytes_left_ -= std::min(bytes_left_, 4 * numbers + masks * (4 + lanes / 4));
    if (is_cut()) last_ = std::min(last_, now);
  }

  std::deque<WarpLife> warps;  // Growing it moves none.

 private:
  uint64_t first_;
  uint64_t last_;
  size_t bytes_left_;
};

}  // namespace heddle::report
