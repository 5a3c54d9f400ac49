// A launch in the terms of its source, for the watches that find mistakes in it.
#pragma once

#include <optional>
#include <unordered_set>
#include <utility>

#include "isa/emulator/mistakes/inspection.h"

namespace heddle {

// Where a MemoryObject lies in this launch.
struct Extent {
  std::string name;
  Segment segment = Segment::global;
  uint32_t address = 0;
  uint32_t bytes = 0;
  uint32_t element_bytes = 1;

  [[nodiscard]] bool holds(uint32_t first, uint64_t end) const {
    return first >= address && end <= uint64_t{address} + bytes;
  }
  // Such as "tile[3]", or for a struct's member "byte 12 of 'pair'".
  [[nodiscard]] std::string element_at(uint32_t at) const;
};

// A memory instruction that is about to take effect, within one buffer or segment.
struct Touch {
  const Warp& warp;
  const Decoded& instruction;
  uint32_t pc;
  LaneMask mask;
  const LaneValues& addresses;
  uint32_t start = 0;  // The buffer's address.
};

class Scene {
 public:
  Scene(const LaunchHints& hints, RunningKernel& kernel, const DeviceMemory& memory);

  [[nodiscard]] AccessRole role_at(uint32_t pc) const { return hints.kernel->notes[pc].role; }
  // What an access's pointer came from, if that is known.
  [[nodiscard]] const Extent* object_at(uint32_t pc) const {
    const uint16_t object = hints.kernel->notes[pc].object;
    return object < extents_.size() && extents_[object] ? &*extents_[object] : nullptr;
  }
  [[nodiscard]] std::optional<Extent> object_around(Segment segment, uint32_t address) const;
  [[nodiscard]] std::string place_of(uint32_t pc) const;

  // False if these two instructions have been asked about before.
  bool is_news(Mistake::Kind kind, uint32_t pc, uint32_t other_pc);
  void report(Mistake::Kind kind, uint32_t pc, uint32_t other_pc, const std::string& message);

  const LaunchHints& hints;
  RunningKernel& kernel;
  std::unique_ptr<WarpFollower> follower;

 private:
  std::vector<std::optional<Extent>> extents_;
  std::unordered_set<uint64_t> asked_;
};

// Nothing for an object that the launch does not place, such as a null argument.
std::optional<Extent> extent_of(const MemoryObject& object, const LaunchHints& hints,
                                const DeviceMemory& memory);

}  // namespace heddle
