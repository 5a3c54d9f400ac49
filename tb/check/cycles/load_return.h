#pragma once

#include "tb/check/cycles/coalescer.h"
#include "tb/check/cycles/execution.h"

namespace heddle::timing {

// A use of the data banks.
struct Command {
  std::shared_ptr<MemoryOp> op{};  // Null for a fill, or for nothing.
  LaneMask lanes = 0;              // That are through after it.
  bool reads = false;
  uint32_t word = 0;  // Of a vector.

  [[nodiscard]] bool has_more_words() const { return reads && word + 1 < op->facts->row->words; }
};

// Three stages from access control to a result, which all stand still while write-back refuses it.
class LoadReturn {
 public:
  // Its warp has the core's number.
  [[nodiscard]] const std::optional<Result>& result() const { return result_; }
  // A vector holds up the stages before it until its last word is on its way.
  [[nodiscard]] bool takes_command() const { return !stages_[1].has_more_words(); }
  [[nodiscard]] bool holds_atomic_answer() const { return is_atomic(0) || is_atomic(1); }
  [[nodiscard]] bool shows_old_group_word() const {
    return is_atomic(2) && stages_[2].op->in_group && stages_[2].reads;
  }

  // Returns the slot of an instruction that is through, unless it was for group memory.
  std::optional<size_t> advance(Command command) {
    std::optional<size_t> finished;
    result_.reset();
    if (const Command& done = stages_[2]; done.lanes != 0) {
      MemoryOp& op = *done.op;
      if (!done.has_more_words()) op.lacking &= ~done.lanes;
      if (done.reads || op.lacking == 0) {
        result_ = {op.warp,
                   op.facts->d + done.word,
                   done.lanes,
                   done.reads,
                   op.lacking == 0 ? op.facts : nullptr,
                   op.slot};
      }
      if (op.lacking == 0 && !op.in_group) finished = op.slot;
    }
    if (!takes_command()) {
      stages_[2] = stages_[1];
      ++stages_[1].word;
      return finished;
    }
    stages_[2] = std::move(stages_[1]);
    stages_[1] = std::move(stages_[0]);
    stages_[0] = std::move(command);
    return finished;
  }

 private:
  [[nodiscard]] bool is_atomic(size_t stage) const {
    return stages_[stage].op && stages_[stage].op->kind == MemoryOp::Kind::atomic;
  }

  std::array<Command, 3> stages_;
  std::optional<Result> result_;
};

}  // namespace heddle::timing
