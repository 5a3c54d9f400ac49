#pragma once

#include <deque>
#include <span>

#include "tb/check/cycles/context.h"
#include "tb/check/cycles/port_links.h"

namespace heddle::timing {

struct L2Place {
  size_t bank;
  size_t set;
};
L2Place place_in_l2(const Config& config, uint32_t line);

inline int beats_of_line(const Config& config) {
  return config.l1.line * 8 / config.axi.data_width;
}

// What a walk through all sets does.
struct Sweep {
  bool cleans = false;
  bool drops_all = false;
  bool drops_range = false;
};

// A bank of the L2. Its lines change at once here, and what that sets off shows three cycles later.
class L2Bank {
 public:
  struct Answer {
    uint32_t core;
    uint32_t ticket;
    bool failed;
    uint64_t due;
  };

  L2Bank(Context& context, bool after_reset);

  // These five are of the cycle that is to be stepped next.
  [[nodiscard]] bool has_room() const { return !cursor_ && (!looking_ || can_look()); }
  [[nodiscard]] bool is_quiet() const {
    return !looking_ && !cursor_ && waiting_.empty() && for_memory_.empty();
  }
  [[nodiscard]] bool takes_beat() const { return !arrived_ || fills(); }
  [[nodiscard]] const Answer* answer(uint64_t now) const {
    return !answers_.empty() && answers_.front().due <= now ? &answers_.front() : nullptr;
  }
  [[nodiscard]] bool asks_memory(uint64_t now) const {
    return !for_memory_.empty() && for_memory_.front().due <= now;
  }

  // What its neighbours do in a cycle, before `step`. The second returns a line's last beat.
  void enter(const LineRequest& request) { entering_ = request; }
  std::optional<Answer> take_beat();
  LineRequest take_request();

  // `line` says of a last beat from memory whether it failed. Returns a line that it writes back.
  std::optional<uint32_t> step(uint64_t now, const Sweep& sweep, bool begins_sweep,
                               std::optional<bool> line);

 private:
  static constexpr size_t queue_places = 8;

  struct Way {
    uint32_t line = 0;
    bool is_whole = false;
    bool is_dirty = false;
    bool is_recent = false;
    int waiting = 0;   // Requests in the MSHRs,
    int changing = 0;  // and those of them that fill or write.
    bool failed = false;
    std::optional<LineRequest> written{};  // The latest writer, with the beats of all.

    [[nodiscard]] bool is_used() const { return is_whole || is_dirty; }
  };
  struct Waiting {
    LineRequest request;
    Way* way;
    bool changes;
    bool needs_line;
  };
  struct ForMemory {
    std::optional<LineRequest> read;
    std::optional<LineRequest> write;
    uint64_t due;
  };

  [[nodiscard]] std::span<Way> ways_of(size_t set) { return {&lines_[set * ways_], ways_}; }
  [[nodiscard]] bool fills() const {
    return !waiting_.empty() && waiting_.front().needs_line && arrived_;
  }
  [[nodiscard]] bool resumes() const {
    return !waiting_.empty() && !waiting_.front().needs_line && answers_.size() < queue_places;
  }
  [[nodiscard]] bool can_look() const;
  void look(uint64_t now, const LineRequest& request, ForMemory& asked);
  void resume(uint64_t now);
  void perform(uint64_t now, const LineRequest& request, Way& way);
  void sweep_set(size_t set, const Sweep& sweep, ForMemory& asked);
  static LineRequest write_back(Way& way);

  Context& context_;
  size_t ways_;
  size_t sets_;
  std::vector<Way> lines_;
  std::optional<size_t> cursor_;  // Of a sweep.
  std::optional<LineRequest> entering_;
  std::optional<LineRequest> looking_;
  size_t looked_set_ = 0;
  std::deque<Waiting> waiting_;
  size_t operands_ = 0;
  std::optional<bool> arrived_;  // A line from memory, and whether it failed.
  std::deque<Answer> answers_;
  int beats_taken_ = 0;
  bool answer_ends_ = false;
  std::deque<ForMemory> for_memory_;
};

}  // namespace heddle::timing
