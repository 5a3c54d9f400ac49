// Follows values that were read from memory which nothing had written. Such a value may be computed
// with and kept, but must not reach a branch, an address or global memory.
#pragma once

#include "isa/emulator/mistakes/scene.h"

namespace heddle {

class UnsetWatch {
 public:
  // For each byte of group or private memory: `never_written`, `is_set`, or the number of the read
  // that an unset value came from.
  using Marks = std::vector<uint8_t>;

  struct Thread {
    std::array<LaneMask, max_registers> unset{};
    std::array<uint8_t, max_registers> reads{};  // Where each register's came from.
    int unset_registers = 0;
    Marks private_memory{};  // By word, lane and byte.
    // The latest global store of a value that was set.
    uint32_t sound_pc = 0;
    LaneMask sound_lanes = 0;
  };

  explicit UnsetWatch(Scene& scene) : scene_(scene) {}

  // For every instruction while the thread has unset registers.
  void follow(Thread& thread, const Warp& warp, const Decoded& instruction);
  void access(Thread& thread, const Touch& touch, Marks& group_memory);
  void access(Thread& thread, const Touch& touch, WrittenBytes& buffer);

 private:
  struct Read {
    uint32_t pc;
    std::string object;
  };

  uint8_t number_of(const Touch& touch, size_t lane);
  bool is_padding(const Thread& thread, const Touch& touch, LaneMask lanes) const;
  void report(uint8_t read, const Warp& warp, LaneMask lanes, std::string_view goal);

  Scene& scene_;
  std::vector<Read> reads_;
};

}  // namespace heddle
