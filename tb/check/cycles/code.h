#pragma once

#include <bitset>
#include <deque>

#include "gen/config/config.h"
#include "isa/emulator/running_kernel.h"

namespace heddle::timing {

// What decides an instruction's timing.
struct Facts : Decoded {
  Unit unit = Unit::control;
  bool writes = false;
  std::bitset<max_registers> written{};
  std::bitset<max_registers> named{};  // Written or read.
  bool drains = false;                 // Waits for all of its warp's instructions.
  bool reads_l1 = false;
  bool is_global = false;    // For the LSU, and not for group memory.
  uint64_t read_rounds = 1;  // Cycles in which it reads the register banks.
  uint64_t sfu_cycles = 0;   // From entering the SFU to offering the result.
};

// An instruction on its way. `warp` is its scheduler's own number for it.
struct Op {
  const Facts* facts = nullptr;
  uint32_t pc = 0;
  uint32_t warp = 0;
  LaneMask mask = 0;
  uint32_t slot = 0;
};

// A kernel that a slot holds.
class Code {
 public:
  Code(const Config& config, RunningKernel kernel);

  [[nodiscard]] const RunningKernel& kernel() const { return kernel_; }
  const Facts& at(uint32_t pc) {
    while (pc >= facts_.size())
      facts_.push_back(facts_of(kernel_.instruction(static_cast<uint32_t>(facts_.size()))));
    return facts_[pc];
  }
  // What a warp of a dying kernel gets in place of its next instruction.
  [[nodiscard]] const Facts& end() const { return end_; }

  // What one work-group takes: warps, rows of each register bank, and words of group memory.
  std::array<int, 3> needs{};
  int warps_with_registers = 0;  // Of each scheduler.

 private:
  [[nodiscard]] Facts facts_of(const Decoded& instruction) const;

  const Config& config_;
  RunningKernel kernel_;
  Facts end_;
  std::deque<Facts> facts_;
};

// How much a core has of each.
inline std::array<int, 3> capacities(const Config& config) {
  return {config.core.warps, config.target().register_rows / config.registers.banks,
          config.group_memory.size / 4};
}

}  // namespace heddle::timing
