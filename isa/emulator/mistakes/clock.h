// Happens-before. A warp is one thread, since the core keeps the order of its accesses. Time is one
// count for the whole launch, which rises at each barrier and each release.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace heddle {

// A warp: its group's number in the grid, and then its own in the group.
using Agent = uint32_t;
inline constexpr int agent_warp_bits = 7;

// Stands for all the warps of the agent's group.
constexpr Agent whole_group(Agent agent) { return agent | ((1U << agent_warp_bits) - 1); }

// What is known to have happened: for each of some agents, all that it did before a time.
class VectorClock {
 public:
  [[nodiscard]] bool empty() const { return entries_.empty(); }
  [[nodiscard]] bool knows(Agent agent, uint32_t time) const {
    return time < floor_ || std::ranges::any_of(
                                entries_,
                                [&](const Entry& entry) {
                                  return time < entry.time && (entry.agent == agent ||
                                                               entry.agent == whole_group(agent));
                                });
  }

  void learn(Agent agent, uint32_t time) {
    if (time <= floor_) return;
    const auto known = std::ranges::find(entries_, agent, &Entry::agent);
    if (known != entries_.end()) {
      known->time = std::max(known->time, time);
      return;
    }
    entries_.push_back({agent, time});
    if (entries_.size() <= most_entries) return;
    // The oldest becomes a time before which everything counts as known. That can hide a race, but
    // never invents one, and it keeps a lock that thousands of warps take cheap.
    const auto oldest = std::ranges::min_element(entries_, {}, &Entry::time);
    floor_ = std::max(floor_, oldest->time);
    entries_.erase(oldest);
  }

  void join(const VectorClock& other) {
    floor_ = std::max(floor_, other.floor_);
    for (const Entry& entry : other.entries_) learn(entry.agent, entry.time);
  }

 private:
  static constexpr size_t most_entries = 64;

  struct Entry {
    Agent agent;
    uint32_t time;
  };

  uint32_t floor_ = 0;
  std::vector<Entry> entries_;
};

}  // namespace heddle
