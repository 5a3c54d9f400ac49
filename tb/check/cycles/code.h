#pragma once

#include <deque>

#include "gen/config/config.h"
#include "isa/emulator/running_kernel.h"

namespace heddle::timing {

// What decides an instruction's timing.
struct Facts : Decoded {
  Unit unit = Unit::control;
  bool writes = false;
  bool drains = false;  // Waits for all of its warp's instructions.
  bool reads_l1 = false;
  uint64_t read_rounds = 1;  // Cycles in which it reads the register banks.
  uint64_t sfu_cycles = 0;   // From entering the SFU to offering the result.
};

// An instruction on its way. `warp` is its scheduler's own number for it.
struct Op {
  const Facts* facts = nullptr;
  uint32_t pc = 0;
  uint32_t warp = 0;
  LaneMask mask = 0;
};

class Code {
 public:
  Code(const Config& config, RunningKernel& kernel) : config_(config), kernel_(kernel) {}

  const Facts& at(uint32_t pc) {
    while (pc >= facts_.size()) add(kernel_.instruction(static_cast<uint32_t>(facts_.size())));
    return facts_[pc];
  }

 private:
  void add(const Decoded& instruction);

  const Config& config_;
  RunningKernel& kernel_;
  std::deque<Facts> facts_;
};

}  // namespace heddle::timing
