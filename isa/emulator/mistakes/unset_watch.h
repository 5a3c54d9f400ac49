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
    bool may_be_padding;  // Then a mere copy of it is no mistake.
  };

  uint8_t number_of(uint32_t pc, bool may_be_padding, const std::function<std::string()>& name);
  uint8_t note_read(const Touch& touch, size_t lane, uint32_t word,
                    const std::function<bool(uint32_t)>& is_set_at);

  void report(uint8_t read, const Warp& warp, LaneMask lanes, std::string_view goal);

  Scene& scene_;
  std::vector<Read> reads_;
};

}  // namespace heddle
