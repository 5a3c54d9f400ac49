#pragma once

#include "gen/links/links.h"
#include "gen/policies/ages.h"

namespace heddle::gen {

// Which kernel each of a scheduler's warps belongs to, and which of them are held back for the sake
// of another kernel: by an issue quota, or by the memory gate.
class Kernels {
 public:
  Kernels(Module& m, const Shape& s, const Ages& ages, const Signal& resident,
          const Signal& at_barrier, const Signal& launched);

  [[nodiscard]] int count() const { return static_cast<int>(warps_.size()); }
  [[nodiscard]] const Signal& warps(int slot) const { return warps_.at(static_cast<size_t>(slot)); }
  // From a set of slots to a set of warps, and back.
  [[nodiscard]] Signal warps_of(const Signal& slots) const;
  [[nodiscard]] Signal slots_of(const Signal& set) const;

  // Warps whose next instruction is expected to block the cache. Only with fcbws.
  [[nodiscard]] const Signal& blocking() const { return blocking_; }
  [[nodiscard]] const Signal& held() const { return held_; }

  // `willing` warps wait for nothing but a unit or this class.
  void follow(const Signal& willing, const Signal& grant) const;

 private:
  Module& m_;
  std::vector<Signal> warps_;
  Signal present_;
  Signal out_of_quota_;
  Signal next_is_global_;  // For the LSU, and not for group memory.
  Signal blocking_;
  Signal held_;
};

}  // namespace heddle::gen
