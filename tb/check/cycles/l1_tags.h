#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "gen/config/plugins.h"

namespace heddle::timing {

// The model of a plugin's replacement policy.
class ReplacementModel {
 public:
  virtual ~ReplacementModel() = default;

  virtual void empty() = 0;
  // Returns the way that the line takes.
  virtual size_t fill(size_t set) = 0;
  virtual void touch(size_t /*set*/, size_t /*way*/) {}
  virtual void drop(size_t /*set*/, size_t /*way*/) {}
};

// Which lines the L1 holds, and which it replaces next.
class L1Tags {
 public:
  struct Way {
    bool valid = false;
    bool was_filled = false;  // Since the cache was last emptied.
    uint32_t line = 0;
    uint32_t fetched_by = 0;
    int64_t used = 0;
  };

  L1Tags(const Config::L1& config, std::shared_ptr<ReplacementModel> model)
      : model_(std::move(model)),
        ways_per_set_(static_cast<size_t>(config.ways)),
        sets_(static_cast<uint32_t>(config.size / (config.ways * config.line))),
        hashed_(config.index == "hashed"),
        random_(config.replacement == "random"),
        lru_(config.replacement == "lru"),
        frees_first_(config.on_write == "evict"),
        ways_(ways_per_set_ * sets_) {}

  [[nodiscard]] uint32_t sets() const { return sets_; }

  [[nodiscard]] Way* find(uint32_t line) {
    for (Way& way : set_of(line)) {
      if (way.valid && way.line == line) return &way;
    }
    return nullptr;
  }

  void touch(Way& way) {
    if (lru_) way.used = ++changes_;
    if (model_) model_->touch(place_of(way) / ways_per_set_, place_of(way) % ways_per_set_);
  }
  void drop(Way& way) {
    way.valid = false;
    if (model_) model_->drop(place_of(way) / ways_per_set_, place_of(way) % ways_per_set_);
    if (frees_first_) way.used = -++changes_;
  }
  void empty() {
    std::ranges::fill(ways_, Way{});
    if (model_) model_->empty();
  }

  // Returns what the way held. Without a model, it believes the way that the hardware has `chosen`.
  Way fill(uint32_t line, uint32_t warp, std::optional<size_t> chosen) {
    const std::span<Way> set = set_of(line);
    if (random_ && !chosen) chosen = random_way_;
    if (model_) chosen = model_->fill(place_of(set[0]) / ways_per_set_);
    Way& victim =
        chosen ? set[*chosen % ways_per_set_] : *std::ranges::min_element(set, {}, &Way::used);
    return std::exchange(victim, {true, true, line, warp, ++changes_});
  }

  // Random replacement moves on a way whenever the generator x^15 + x^14 + 1 gives a 1.
  void end_cycle() {
    if (!random_) return;
    random_way_ = (random_way_ + noise_ % 2) % ways_per_set_;
    noise_ = noise_ << 1 | ((noise_ >> 14 ^ noise_ >> 13) & 1);
  }

 private:
  [[nodiscard]] size_t place_of(const Way& way) const {
    return static_cast<size_t>(&way - ways_.data());
  }
  std::span<Way> set_of(uint32_t line) {
    uint32_t set = line;
    if (hashed_) {
      const uint32_t upper = line >> std::max(6, index_bits(sets_));
      set ^= (upper & 7) | (upper >> 1 & 8) | (upper >> 2 & 16);
    }
    return {&ways_[(set & (sets_ - 1)) * ways_per_set_], ways_per_set_};
  }

  std::shared_ptr<ReplacementModel> model_;
  size_t ways_per_set_;
  uint32_t sets_;
  bool hashed_;
  bool random_;
  bool lru_;
  bool frees_first_;
  std::vector<Way> ways_;
  int64_t changes_ = 0;
  size_t random_way_ = 0;
  uint32_t noise_ = 1;
};

}  // namespace heddle::timing
