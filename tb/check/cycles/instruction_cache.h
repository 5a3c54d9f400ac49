#pragma once

#include <optional>
#include <vector>

#include "gen/config/config.h"

namespace heddle::timing {

// Direct-mapped, with one miss at a time, and none until the line that came last has been used.
class InstructionCache {
 public:
  InstructionCache(const Config::Icache& config, uint64_t now)
      : line_shift_(index_bits(config.line / 8)),
        lines_(static_cast<size_t>(config.size / config.line), no_line),
        usable_from_(now + lines_.size()) {}

  [[nodiscard]] bool usable(uint64_t now) const { return now >= usable_from_; }
  [[nodiscard]] bool filling() const { return filling_; }
  [[nodiscard]] bool hits(uint32_t pc) const {
    return lines_[place_of(pc >> line_shift_)] == pc >> line_shift_;
  }
  // The offset from the first instruction that it asks memory for.
  [[nodiscard]] std::optional<uint32_t> request() const {
    return requesting_ ? std::optional((line_ << line_shift_) * 8) : std::nullopt;
  }

  // What the schedulers decode in this cycle. The first to miss is served.
  void note_hit(uint32_t pc) { used_ = used_ || pc >> line_shift_ == line_; }
  void note_miss(uint32_t pc) {
    if (missed_ == no_line) missed_ = pc >> line_shift_;
  }

  // True if a miss is taken.
  bool end_cycle(bool request_taken, bool line_arrives) {
    const bool starts = missed_ != no_line && !filling_ && !unused_;
    requesting_ = starts || (requesting_ && !request_taken);
    unused_ = line_arrives || (unused_ && !used_);
    if (starts) line_ = missed_;
    if (starts || line_arrives) {
      filling_ = starts;
      lines_[place_of(line_)] = starts ? no_line : line_;
    }
    missed_ = no_line;
    used_ = false;
    return starts;
  }

 private:
  static constexpr uint32_t no_line = UINT32_MAX;

  [[nodiscard]] size_t place_of(uint32_t line) const { return line & (lines_.size() - 1); }

  int line_shift_;
  std::vector<uint32_t> lines_;
  uint64_t usable_from_;  // Reset empties a line a cycle.
  uint32_t line_ = 0;     // Of the latest miss.
  uint32_t missed_ = no_line;
  bool requesting_ = false;
  bool filling_ = false;
  bool unused_ = false;
  bool used_ = false;
};

}  // namespace heddle::timing
