#pragma once

#include <array>
#include <cstdint>
#include <list>
#include <unordered_map>

#include "tools/report/profile.h"

namespace heddle::report {

// Finds the reason for each miss of one L1 in one launch. It remembers which lines were fetched,
// and keeps the order of a fully associative LRU cache of the same size.
class LineHistory {
 public:
  explicit LineHistory(size_t cache_lines) : cache_lines_(cache_lines) {}

  // These take a line's number.
  Outcome miss(uint32_t line) {
    uint32_t& fetched = fetched_in(line);
    const uint32_t before = fetched;
    fetched = era_;
    const bool kept = touch(line);
    if (before == never) return Outcome::cold;
    if (before != era_) return Outcome::invalidated;
    return kept ? Outcome::conflict : Outcome::capacity;
  }

  // Returns whether the fully associative cache had the line.
  bool touch(uint32_t line) {
    const auto [place, is_new] = places_.try_emplace(line);
    if (!is_new) {
      recent_.splice(recent_.begin(), recent_, place->second);
      return true;
    }
    place->second = recent_.insert(recent_.begin(), line);
    if (recent_.size() > cache_lines_) {
      places_.erase(recent_.back());
      recent_.pop_back();
    }
    return false;
  }

  void drop(uint32_t line) {
    if (uint32_t& fetched = fetched_in(line); fetched != never) fetched = dropped;
  }
  void drop_all() { ++era_; }

 private:
  static constexpr uint32_t never = 0;
  static constexpr uint32_t dropped = 1;
  static constexpr uint32_t page_lines = 256;

  uint32_t& fetched_in(uint32_t line) { return eras_[line / page_lines][line % page_lines]; }

  size_t cache_lines_;
  uint32_t era_ = dropped + 1;  // Counts the times that the cache was emptied.
  std::unordered_map<uint32_t, std::array<uint32_t, page_lines>> eras_;
  std::list<uint32_t> recent_;
  std::unordered_map<uint32_t, std::list<uint32_t>::iterator> places_;
};

}  // namespace heddle::report
