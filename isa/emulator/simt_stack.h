#pragma once

#include <cstdint>
#include <vector>

#include "isa/emulator/arithmetic.h"
#include "isa/encoding.h"

namespace heddle {

// Which lanes of a warp run which instruction next. Every operation ends by reconverging, so pc()
// and mask() always describe the next instruction of a running warp.
class SimtStack {
 public:
  enum class State : uint8_t { running, at_barrier, ended };

  struct Frame {
    uint32_t other_pc;
    LaneMask other_mask;  // The path that has yet to run.
    LaneMask outer_mask;
    uint32_t outer_reconvergence;

    bool operator==(const Frame&) const = default;
  };

  explicit SimtStack(LaneMask lanes) : mask_(lanes), runnable_(lanes) {}

  [[nodiscard]] State state() const {
    if (runnable_ != 0) return State::running;
    return parked_ != 0 ? State::at_barrier : State::ended;
  }
  [[nodiscard]] uint32_t pc() const { return pc_; }
  [[nodiscard]] LaneMask mask() const { return mask_; }
  [[nodiscard]] size_t depth() const { return frames_.size(); }
  [[nodiscard]] const std::vector<Frame>& frames() const { return frames_; }
  [[nodiscard]] uint32_t reconvergence() const { return reconvergence_; }
  [[nodiscard]] LaneMask parked() const { return parked_; }

  void step() { go_to(pc_ + 1); }
  void go_to(uint32_t pc) {
    pc_ = pc;
    if (pc_ == reconvergence_) reconverge();
  }
  void branch(LaneMask taken, uint32_t target, uint32_t reconvergence);
  void end_lanes();
  // False, and nothing changes, if other lanes already wait at another barrier.
  [[nodiscard]] bool park_lanes();
  void leave_barrier();

  bool operator==(const SimtStack&) const = default;

 private:
  void reconverge();

  uint32_t pc_ = 0;
  uint32_t reconvergence_ = no_reconvergence;
  LaneMask mask_;
  LaneMask runnable_;    // Neither ended nor parked.
  LaneMask parked_ = 0;  // Waiting at the barrier before resume_pc_.
  uint32_t resume_pc_ = 0;
  std::vector<Frame> frames_;
};

}  // namespace heddle
