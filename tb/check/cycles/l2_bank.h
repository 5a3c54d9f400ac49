#pragma once

#include <deque>

#include "tb/check/cycles/context.h"
#include "tb/check/cycles/port_links.h"

namespace heddle::timing {

// A beat of a line, for one core or bank.
struct Answer : ReadBeat {
  uint32_t target = 0;
};

// A line's low bits, mixed with those above them.
inline uint32_t folded(uint32_t line, int bits) {
  return (line ^ line >> bits ^ line >> bits >> bits) & ((1U << bits) - 1);
}

// Looks up one request at a time, and answers the reads in that order.
class L2Bank {
 public:
  explicit L2Bank(Context& context)
      : context_(context),
        ways_(static_cast<size_t>(context.config.l2.ways)),
        sets_(context.config.l2.size /
              (context.config.l2.banks * context.config.l2.ways * context.config.l1.line)),
        lines_(ways_ * static_cast<size_t>(sets_)),
        victims_(static_cast<size_t>(sets_)) {}

  [[nodiscard]] bool has_room() const { return step_ == Step::take && !flush_due_; }
  [[nodiscard]] const LineRequest* outgoing() const {
    return step_ == Step::pass_on ? &held_ : nullptr;
  }
  [[nodiscard]] const std::optional<Answer>& answer() const { return answer_; }

  void step(const LineRequest* taken, bool passed_on, bool answer_taken, const ReadBeat* arriving) {
    const Config& config = context_.config;
    const bool has_read_room =
        std::ssize(reads_) < std::min(config.gpu.cores * config.l1.mshrs, 32);
    if (!answer_ || answer_taken) serve();
    if (arriving != nullptr) arrived_.push_back(arriving->failed);
    if (taken != nullptr) {
      held_ = *taken;
      step_ = Step::look;
    } else if (step_ == Step::take && std::exchange(flush_due_, false)) {
      for (Way& way : lines_) way.line.reset();
      std::ranges::fill(victims_, 0);
      sets_left_ = sets_;
      step_ = Step::empty;
    } else if (step_ == Step::look && (held_.kind != AccessKind::miss || has_read_room)) {
      step_ = look() ? Step::take : Step::pass_on;
    } else if (passed_on || (step_ == Step::empty && --sets_left_ == 0)) {
      step_ = Step::take;
    }
    flush_due_ = flush_due_ || context_.kernel_joins;
  }

 private:
  enum class Step : uint8_t { take, look, pass_on, empty };
  struct Way {
    std::optional<uint32_t> line;
    bool failed = false;
  };
  struct Read {
    bool hits;
    uint32_t core;
    Way* way;
  };

  // True for a hit.
  bool look() {
    const size_t set =
        folded(held_.line >> index_bits(context_.config.l2.banks), index_bits(sets_));
    const std::span ways(&lines_[set * ways_], ways_);
    auto way = std::ranges::find(ways, std::optional(held_.line), &Way::line);
    const bool hits = way != ways.end();
    if (held_.kind != AccessKind::miss) {
      if (hits) way->line.reset();
      return false;
    }
    if (!hits)
      way = ways.begin() +
            std::exchange(victims_[set], (victims_[set] + 1) % context_.config.l2.ways);
    way->line = held_.line;
    reads_.push_back({hits, held_.core, &*way});
    context_.count(held_.slot, hits ? Counter::l2_hits : Counter::l2_misses);
    return hits;
  }

  void serve() {
    answer_.reset();
    if (reads_.empty() || (!reads_.front().hits && arrived_.empty())) return;
    const Read read = reads_.front();
    if (!read.hits) {
      read.way->failed = arrived_.front();
      arrived_.pop_front();
    }
    beat_ = (beat_ + 1) % (context_.config.l1.line * 8 / context_.config.axi.data_width);
    answer_ = {{Reader::l1, beat_ == 0, read.way->failed}, read.core};
    if (beat_ == 0) reads_.pop_front();
  }

  Context& context_;
  size_t ways_;
  int sets_;
  std::vector<Way> lines_;
  std::vector<int> victims_;
  Step step_ = Step::take;
  bool flush_due_ = true;
  int sets_left_ = 0;
  LineRequest held_;
  std::deque<Read> reads_;
  std::deque<bool> arrived_;  // Whether each beat failed.
  int beat_ = 0;
  std::optional<Answer> answer_;
};

}  // namespace heddle::timing
