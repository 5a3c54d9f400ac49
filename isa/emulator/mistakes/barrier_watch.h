// Finds a barrier that only part of a group comes to, while the rest waits at another or goes past
// it. Work-items that return instead are no mistake.
#pragma once

#include <unordered_map>

#include "isa/emulator/mistakes/scene.h"

namespace heddle {

class BarrierWatch {
 public:
  using Items = std::vector<LaneMask>;  // For each warp of a group.

  // What has happened since its last barrier.
  struct Group {
    Dim3 id{};
    int running = 0;  // These two count work-items.
    int waiting = 0;
    uint32_t barrier_pc = 0;
    Items arrived{};
    Items ended{};
    // By a branch's PC: who has gone on, and who has jumped.
    std::unordered_map<uint32_t, std::array<Items, 2>> ways{};
  };

  explicit BarrierWatch(Scene& scene);

  void begin(Group& group, const Dim3& id) const;
  // For each control instruction. True if the group's barrier now opens.
  bool follow(Group& group, const Warp& warp, const Decoded& instruction);

 private:
  void arrive(Group& group, const Warp& warp);
  void check_the_absent(const Group& group);
  [[nodiscard]] std::vector<bool> reached_from(uint32_t first, uint32_t stop) const;
  [[nodiscard]] bool goes_past(uint32_t branch, uint32_t way, uint32_t barrier) const;
  [[nodiscard]] std::string names_of(const Group& group, const Items& items) const;
  void report(const Group& group, const Items& others, uint32_t pc, std::string_view deed);

  Scene& scene_;
  std::vector<Instruction> code_;  // Empty if it has no barrier.
};

}  // namespace heddle
