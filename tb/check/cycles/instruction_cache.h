#pragma once

#include <optional>
#include <vector>

#include "tb/check/cycles/context.h"
#include "tb/check/cycles/port_links.h"

namespace heddle::timing {

// Direct-mapped, with one miss at a time, and none until the line that came last has been used.
class InstructionCache {
 public:
  InstructionCache(Context& context, uint64_t now)
      : context_(context),
        line_shift_(index_bits(context.config.icache.line / 8)),
        lines_(static_cast<size_t>(context.config.icache.size / context.config.icache.line)),
        usable_from_(now + lines_.size()) {
    // The bits of a slot's number, reversed, go to the top of a place's.
    for (size_t k = 0; k < skews_.size(); ++k) {
      for_each_lane(k, [&](size_t bit) { skews_[k] |= lines_.size() >> (bit + 1); });
    }
  }

  [[nodiscard]] bool usable(uint64_t now) const {
    return now >= usable_from_ && outdated_for_ == 0;
  }
  [[nodiscard]] bool filling() const { return filling_; }
  [[nodiscard]] bool hits(uint32_t slot, uint32_t pc) const {
    const Line line{slot, pc >> line_shift_};
    return lines_[place_of(line)] == line;
  }
  [[nodiscard]] std::optional<CodeRequest> request(uint32_t core) const {
    if (!requesting_) return std::nullopt;
    const uint64_t object = context_.code[line_.slot]->kernel().packet().kernel_object;
    return {{static_cast<uint32_t>(object) + code_alignment + (line_.number << line_shift_) * 8,
             line_.slot, core}};
  }

  // What the schedulers decode in this cycle. The first to miss is served.
  void note_hit(uint32_t slot, uint32_t pc) {
    used_ = used_ || line_ == Line{slot, pc >> line_shift_};
  }
  void note_miss(uint32_t slot, uint32_t pc) {
    if (missed_ == Line{}) missed_ = {slot, pc >> line_shift_};
  }

  void end_cycle(uint64_t now, const ToCore& port) {
    const bool starts = missed_ != Line{} && usable(now) && !filling_ && !unused_;
    // After a kernel has joined, the lookups under way take three cycles to finish.
    const bool empties = outdated_for_ >= 3 && !filling_;
    requesting_ = starts || (requesting_ && !port.takes_code_request);
    unused_ = port.code ? !port.code->failed : unused_ && !used_ && !empties;
    if (starts) {
      line_ = missed_;
      context_.count(line_.slot, Counter::icache_misses);
    }
    if (starts || port.code) {
      filling_ = starts;
      lines_[place_of(line_)] = port.code && !port.code->failed ? line_ : Line{};
    }
    if (empties) {
      std::ranges::fill(lines_, Line{});
      usable_from_ = now + 1 + lines_.size();
    }
    outdated_for_ = context_.kernel_joins           ? 1
                    : empties || outdated_for_ == 0 ? 0
                                                    : outdated_for_ + 1;
    missed_ = {};
    used_ = false;
  }

 private:
  struct Line {
    uint32_t slot = UINT32_MAX;
    uint32_t number = 0;

    bool operator==(const Line&) const = default;
  };

  [[nodiscard]] size_t place_of(const Line& line) const {
    return (line.number ^ skews_[line.slot % max_kernel_slots]) & (lines_.size() - 1);
  }

  Context& context_;
  int line_shift_;
  std::vector<Line> lines_;
  BySlot<size_t> skews_{};
  uint64_t usable_from_;  // It is emptied a line a cycle.
  int outdated_for_ = 0;
  Line line_;  // Of the latest miss.
  Line missed_;
  bool requesting_ = false;
  bool filling_ = false;
  bool unused_ = false;
  bool used_ = false;
};

}  // namespace heddle::timing
