#pragma once

#include "gen/links/links.h"

namespace heddle::gen {

// What plugins' policies, and the built-in ones after swl, see beyond the scheduler's own signals.
struct Watched {
  Signal next_is_load{};    // Warps whose next instruction reads global or private memory.
  Signal awaits_memory{};   // Warps that cannot go on and have a miss outstanding.
  Signal reader{};          // The warp of the L1's hit, miss or merge, if it is this scheduler's.
  Signal loser{};           // The warp that had fetched the evicted line, likewise.
  Bundle issue{};           // valid, warp (its number) and pc, two cycles after the grant.
  Signal launched_group{};  // The number of the launched warp's place for a group.
  Signal scheduler_id{};    // This scheduler's number.
  std::vector<Signal> reports{};  // Each scheduler's Policy::report of the previous cycle.
};

// `dependent` are the warps whose next instruction waits for a register.
Watched watch(Module& m, const Shape& s, const Bundle& l1, const Signal& dependent);

}  // namespace heddle::gen
