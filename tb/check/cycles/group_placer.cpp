#include "tb/check/cycles/group_placer.h"

namespace heddle::timing {

WarpSet GroupPlacer::wanted() const {
  const WarpSet offered = context_.slots == 1 ? context_.are.offering : context_.are.dispatching;
  return sharing_ != nullptr ? offered & sharing_->may_place(core_, counts_) : offered;
}

WarpSet GroupPlacer::asks(bool group_started) const {
  if (is_alone()) return WarpSet{group_started};
  return state_ == State::ask ? only(group_.slot) & wanted() : 0;
}

WarpSet GroupPlacer::present(WarpSet occupied) const {
  WarpSet slots = state_ == State::start ? only(group_.slot) : 0;
  for (size_t k = 0; k < context_.slots; ++k) slots |= (owned_[k] & occupied) != 0 ? only(k) : 0;
  return slots;
}

void GroupPlacer::step(WarpSet occupied, WarpSet resident, bool granted, bool group_started) {
  const bool changed = std::exchange(was_occupied_, occupied) != occupied || context_.kernel_joins;
  const State before = state_;
  if (before == State::start) {
    if (group_started) state_ = first_state();
  } else if (context_.slots > 1) {
    fit_ranges(occupied, granted, changed);
  } else if (before == State::search && wanted() != 0) {
    try_window(occupied, resident);
  } else if (granted) {
    state_ = State::start;
  }
  outdated_ = changed || (outdated_ && before != State::pick);
  if (changed) {
    refused_ = 0;
    for (size_t k = 0; k < context_.slots; ++k) counts_[k] = std::popcount(owned_[k] & occupied);
  }
  if (state_ != State::start || before == State::start) return;
  group_.id = context_.offered[group_.slot];
  for (size_t k = 0; k < context_.slots; ++k) place(owned_[k], group_.place, k == group_.slot);
}

// The places are tried by turns, one a cycle, from that of the previous group.
void GroupPlacer::try_window(WarpSet occupied, WarpSet resident) {
  const Config& config = context_.config;
  const Code& code = *context_.code[0];
  const auto bytes = static_cast<uint32_t>(4 * code.needs[2]);
  group_.warps =
      low_bits(std::min(config.core.warps, code.warps_with_registers * config.core.schedulers));
  if (holds(occupied, group_.place)) {
    const bool fits = int64_t{group_.group_base + 2 * bytes} <= config.group_memory.size;
    group_.place = fits ? (group_.place + 1) % places_ : 0;
    group_.group_base = static_cast<uint32_t>(group_.place) * bytes;
  } else if (is_alone()) {
    state_ = State::start;
  } else if (std::popcount(group_.warps & ~resident) >= code.needs[0]) {
    state_ = State::ask;
  }
}

void GroupPlacer::fit_ranges(WarpSet occupied, bool granted, bool changed) {
  if (state_ == State::pick) {
    const WarpSet absent = wanted() & ~present(occupied);
    const WarpSet turn = next_in_turn((absent != 0 ? absent : wanted()) & ~refused_, chosen_);
    if (turn == 0 || occupied == only(places_) - 1) return;
    chosen_ = turn;
    group_.slot = static_cast<uint32_t>(first_of(turn));
    state_ = State::begin;
  } else if ((chosen_ & wanted()) == 0) {
    state_ = State::pick;
  } else if (state_ == State::begin) {
    const std::array<int, 3>& needs = context_.code[group_.slot]->needs;
    for (size_t i = 0; i < needs.size(); ++i) {
      const int low = group_.slot % 2 == 1 ? capacities(context_.config)[i] - needs[i] : 0;
      sought_[i] = {low, low + needs[i]};
    }
    state_ = State::search;
  } else if (state_ == State::search) {
    bool moved = false;
    bool fails = false;
    for (size_t i = 0; i < sought_.size(); ++i) {
      moved = move_past_others(occupied, i) || moved;
      fails = fails || sought_[i].low < 0 || sought_[i].high > capacities(context_.config)[i];
    }
    if (fails && !outdated_ && !changed) refused_ |= chosen_;
    if (fails || !moved) state_ = fails ? State::pick : State::ask;
  } else if (granted) {
    group_.place = first_of(~occupied);
    group_.warps = low_bits(sought_[0].high) & ~low_bits(sought_[0].low);
    group_.group_base = static_cast<uint32_t>(4 * sought_[2].low);
    held_[group_.place] = sought_;
    state_ = State::start;
  }
}

// Past the lowest place that is in the way, if one is. Odd slots move down.
bool GroupPlacer::move_past_others(WarpSet occupied, size_t resource) {
  Range& sought = sought_[resource];
  const int need = sought.high - sought.low;
  for (; occupied != 0; occupied &= occupied - 1) {
    const Range& other = held_[first_of(occupied)][resource];
    if (sought.low >= other.high || other.low >= sought.high) continue;
    const int low = group_.slot % 2 == 1 ? other.low - need : other.high;
    sought = {low, low + need};
    return true;
  }
  return false;
}

}  // namespace heddle::timing
