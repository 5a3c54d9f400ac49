// Finds a kernel's mistakes. The emulator and lockstep each show it the instructions as they
// execute them.
#pragma once

#include <deque>
#include <utility>

#include "isa/emulator/mistakes/barrier_watch.h"
#include "isa/emulator/mistakes/race_watch.h"
#include "isa/emulator/mistakes/unset_watch.h"

namespace heddle {

class MistakeFinder {
 public:
  // Null if the launch is not to be searched. All three must outlive it.
  static std::unique_ptr<MistakeFinder> make(const LaunchHints* hints, RunningKernel& kernel,
                                             const DeviceMemory& memory);
  MistakeFinder(const LaunchHints& hints, RunningKernel& kernel, const DeviceMemory& memory)
      : scene_(hints, kernel, memory) {}

  // The warp must stay where it is until it has ended.
  void start(uint32_t slot, const Warp& warp);
  // Call once the instruction's sources are known, and before it takes effect. An access out of
  // bounds is Status::kernel_failed, except as LaunchHints::stray_read allows.
  void before(uint32_t slot, const Decoded& instruction) {
    const Unit unit = instruction.row->unit;
    if (unit == Unit::lsu || unit == Unit::control || threads_[slot].is_alert)
      inspect(slot, instruction);
  }

 private:
  struct Group {
    BarrierWatch::Group barrier;
    RaceWatch::Group races;
    UnsetWatch::Marks marks;
  };

  struct Thread {
    bool is_alert = false;  // Then its arithmetic matters too.
    const Warp* warp = nullptr;
    Group* group = nullptr;
    RaceWatch::Thread races;
    UnsetWatch::Thread unset;
  };

  Group& join_group(const Dim3& id);
  void inspect(uint32_t slot, const Decoded& instruction);
  void inspect_access(Thread& thread, const Decoded& instruction);
  void inspect_global(Thread& thread, Touch touch, const Buffer& buffer);
  LaneMask check_bounds(const Touch& touch, const Extent& object);

  Scene scene_;
  BarrierWatch barriers_{scene_};
  RaceWatch races_{scene_};
  UnsetWatch unset_{scene_};
  std::deque<Group> groups_;  // One that has ended serves the next.
  std::vector<Thread> threads_;
  std::vector<WrittenBytes*> written_;  // For each buffer; null for the driver's own.
};

}  // namespace heddle
