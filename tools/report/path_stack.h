#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "isa/emulator/arithmetic.h"
#include "isa/encoding.h"
#include "tools/report/profile.h"

namespace heddle::report {

// A warp's SIMT stack, which the trace does not show, rebuilt from the PCs and masks that it runs.
// It also charges each divergent branch with the lanes that it leaves idle.
class PathStack {
 public:
  struct Frame {
    uint32_t branch = 0;  // PCs, as are the next two.
    uint32_t join = 0;
    uint32_t waiting_pc = 0;
    LaneMask outer = 0;    // The lanes that came to the branch.
    LaneMask running = 0;  // Those on the side that runs now.
    LaneMask waiting = 0;  // Those whose side has yet to run.
    // The hardware needs no frame for lanes that only join others who wait at the same place.
    bool in_hardware = true;
    uint64_t since = 0;  // The warp's count of instructions when `running` was set.
  };

  // Takes the warp's next instruction, and returns whether the frames changed before it.
  bool advance(uint32_t pc, LaneMask mask, const Instruction& instruction,
               std::span<InstructionProfile> profile);
  // For a warp that has ended, or whose launch has.
  void clear(std::span<InstructionProfile> profile);

  [[nodiscard]] const std::vector<Frame>& frames() const { return frames_; }

 private:
  void split(LaneMask running, std::span<InstructionProfile> profile);
  bool unwind(uint32_t pc, LaneMask mask, std::span<InstructionProfile> profile);
  void charge(Frame& frame, std::span<InstructionProfile> profile) const;

  std::vector<Frame> frames_;
  uint64_t count_ = 0;
  LaneMask runnable_ = 0;  // Neither ended nor parked at a barrier.
  const Instruction* last_ = nullptr;
  uint32_t last_pc_ = 0;
  LaneMask last_mask_ = 0;
};

}  // namespace heddle::report
