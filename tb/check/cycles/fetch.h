#pragma once

#include "tb/check/cycles/instruction_cache.h"
#include "tb/check/cycles/scoreboard.h"
#include "tb/check/cycles/simt_stacks.h"

namespace heddle::timing {

// Picks a warp by turns, and decodes its next instruction three cycles later. A pick claims a place
// in the I-buffer, and keeps it for those three cycles even if it comes to nothing.
class Fetch {
 public:
  struct Outputs {
    std::optional<Op> decoded{};
    WarpSet at_meeting = 0;
  };

  Fetch(const Context& context, InstructionCache& cache)
      : places_(context.config.core.ibuffer),
        fair_(context.config.core.fair_fetch),
        context_(context),
        cache_(cache),
        warps_(static_cast<size_t>(context.config.warps_per_scheduler())) {}

  // Nothing until it has decoded an instruction of the path on which the warp was last resumed.
  [[nodiscard]] std::optional<uint32_t> next_pc(size_t warp) const {
    return holds(fresh_, warp) ? std::nullopt : std::optional(warps_[warp].pc);
  }

  // `passed_over` could have issued in the previous cycle, and did not.
  Outputs step(uint64_t now, WarpSet passed_over, Scoreboard& scoreboard,
               const SimtStacks& stacks) {
    const WarpSet eligible = running_ & ~asleep_ & ~full_ & scoreboard.with_entry();
    const WarpSet picked = next_in_turn(eligible | (fair_ ? passed_over : 0), last_picked_);
    if (picked != 0) last_picked_ = picked;
    Pick newest{};
    if ((picked & eligible) != 0 && cache_.usable(now)) {
      newest = {.claims = true, .live = true, .warp = static_cast<uint32_t>(first_of(picked))};
      place(full_, newest.warp, ++warps_[newest.warp].claims == places_);
    }
    if (Pick& asking = picks_[0]; asking.live) {
      const auto is_ahead = [&](const Pick& pick) { return pick.live && pick.warp == asking.warp; };
      asking.hits = cache_.hits(
          stacks.path(asking.warp).slot,
          warps_[asking.warp].pc + uint32_t{is_ahead(picks_[1])} + uint32_t{is_ahead(picks_[2])});
    }
    if (Pick& tagged = picks_[1]; tagged.live)
      tagged.dies = holds(context_.are.dying, stacks.path(tagged.warp).slot);
    const Pick decoding = picks_[2];
    picks_ = {newest, picks_[0], picks_[1]};
    if (!cache_.filling()) asleep_ = 0;

    Outputs out;
    if (decoding.live) decode(decoding, scoreboard, stacks.path(decoding.warp), out);
    if (decoding.claims && !out.decoded) free_place(decoding.warp);
    return out;
  }

  void free_place(size_t warp) {
    --warps_[warp].claims;
    full_ &= ~only(warp);
  }

  void resume(WarpSet warps, const SimtStacks& stacks) {
    running_ |= warps;
    fresh_ |= warps;
    for_each_lane(warps, [&](size_t warp) { warps_[warp].pc = stacks.path(warp).pc; });
  }

 private:
  struct Pick {
    bool claims = false;
    bool live = false;
    bool hits = false;
    bool dies = false;
    uint32_t warp = 0;
  };
  struct Warp {
    uint32_t pc = 0;
    int claims = 0;
  };

  void decode(const Pick& pick, Scoreboard& scoreboard, const SimtStacks::Path& path,
              Outputs& out) {
    uint32_t& pc = warps_[pick.warp].pc;
    if (pc == path.meeting) {
      out.at_meeting = only(pick.warp);
      running_ &= ~only(pick.warp);
    } else if (!pick.hits && !pick.dies) {
      cache_.note_miss(path.slot, pc);
      asleep_ |= only(pick.warp);
    } else {
      cache_.note_hit(path.slot, pc);
      Code& code = *context_.code[path.slot];
      if (const Op op{pick.dies ? &code.end() : &code.at(pc), pc, pick.warp, path.mask, path.slot};
          scoreboard.accept(op)) {
        out.decoded = op;
        ++pc;
        fresh_ &= ~only(pick.warp);
        if (op.facts->unit != Unit::control) return;
        running_ &= ~only(pick.warp);
      }
    }
    for (Pick& younger : picks_) younger.live = younger.live && younger.warp != pick.warp;
  }

  int places_;
  bool fair_;
  const Context& context_;
  InstructionCache& cache_;
  std::vector<Warp> warps_;
  std::array<Pick, 3> picks_{};  // The youngest first.
  WarpSet running_ = 0;
  WarpSet asleep_ = 0;  // Until the instruction cache has its line.
  WarpSet fresh_ = 0;
  WarpSet full_ = 0;
  WarpSet last_picked_ = 0;
};

}  // namespace heddle::timing
