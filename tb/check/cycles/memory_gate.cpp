#include "tb/check/cycles/memory_gate.h"

namespace heddle::timing {

int MemoryGate::no_limit() const {
  const Config& config = context_.config;
  const int most = config.warps_per_scheduler() * config.core.schedulers * config.core.scoreboard;
  return (1 << std::max(6, count_bits(most))) - 1;
}

Gates MemoryGate::step(const Inputs& in) {
  const L1News& l1 = in.l1;
  const Forecast& now = forecast_;
  Forecast next;
  WarpSet granted = 0;
  WarpSet rationed = 0;
  for (size_t k = 0; k < context_.slots; ++k) {
    Kernel& own = kernels_[k];
    const bool its = l1.slot == k;
    const int rate = context_.quotas[k].bandwidth;
    own.in_flight += in.granted[k] - int{l1.finished == k};
    own.queued += in.granted[k] - int{its && l1.last};
    place(granted, k, in.granted[k] > 0);
    place(rationed, k, rate > 0);
    if (binds_) foresee(k, l1, next);
    const int sent = its && (l1.miss || l1.store) ? bandwidth_epoch_cycles : 0;
    own.owed = binds_ && rate > 0 ? std::max(0, own.owed + sent - rate) : 0;
    if (!its || !(l1.serves_line() || l1.last)) continue;
    own.further_lines.step(!l1.last, l1.last);
    own.misses.step(l1.miss, l1.last);
  }
  const uint32_t protection = binds_ ? context_.settings.protection : 0;
  if ((protection & protection_dynamic_limit) != 0) adapt_limits(l1);
  if ((protection & protection_balanced_issue) != 0)
    next.out_of_turn = balance(l1, in.wanting & ~now.held);

  const WarpSet crowding = now.crowded | (now.wide & granted);
  const WarpSet risky = crowding | now.lacking_if_cold;
  Gates gates{
      .gated = now.held | now.out_of_turn | (rationed & crowding) | (now.nearly_held & granted),
      .blocking = now.lacking | crowding};
  for (size_t k = 0; k < context_.slots; ++k) {
    const auto lately = [&](int& left, WarpSet set) {
      return std::exchange(left, holds(now.wide & set, k) ? 63 : std::max(left - 1, 0)) > 0;
    };
    place(gates.were_gated, k, lately(kernels_[k].since_gated, now.held | (rationed & risky)));
    place(gates.were_blocking, k, lately(kernels_[k].since_blocking, now.lacking | risky));
  }
  forecast_ = next;
  binds_ = std::popcount(in.present) > 1;
  return gates;
}

void MemoryGate::foresee(size_t k, const L1News& l1, Forecast& next) const {
  const Kernel& own = kernels_[k];
  const int lanes = context_.config.core.lanes;
  const int lines = own.further_lines.most;
  const int misses = own.misses.most;
  place(next.wide, k, lines > lanes / 4);
  place(next.crowded, k, lines * own.queued >= lanes);
  place(next.lacking, k, own.in_flight > 0 && misses * own.queued + misses / 2 > l1.free_mshrs);
  place(next.lacking_if_cold, k, own.in_flight > 0 && lines >= l1.free_mshrs);
  int limit = context_.quotas[k].memory > 0 ? context_.quotas[k].memory : no_limit();
  if ((context_.settings.protection & protection_dynamic_limit) != 0)
    limit = std::min(limit, own.dynamic_limit.value_or(limit));
  const bool overdrawn = own.owed / bandwidth_epoch_cycles >= context_.config.l1.mshrs;
  place(next.held, k, own.in_flight >= limit || overdrawn);
  place(next.nearly_held, k, own.in_flight >= limit - 1);
}

void MemoryGate::adapt_limits(const L1News& l1) {
  constexpr int length = 512;
  window_time_ = (window_time_ + 1) % (4 * length);
  const int longest = std::ranges::max(kernels_, {}, [](const Kernel& one) {
                        return one.window.delay;
                      }).window.delay;
  for (size_t k = 0; k < context_.slots; ++k) {
    Kernel& own = kernels_[k];
    Window& window = own.window;
    if (window_time_ % length != 0) {
      window.peak = std::max(window.peak, own.in_flight);
      if (l1.slot != k) continue;
      window.delay += int{l1.refused || (l1.serves_line() && !l1.last)};
      window.refusals += int{l1.refused};
      window.served += int{l1.last};
      continue;
    }
    const int limit = own.dynamic_limit.value_or(no_limit());
    const int used = std::min(limit, window.peak);
    if (window.delay == longest && window.delay / 8 > window.served &&
        (window.refusals >= length / 8 || window.delay >= length * 3 / 4)) {
      own.dynamic_limit = std::max(used - used / 4 - 1, 1);
    } else if (limit >= 4 || window_time_ == 0) {
      own.dynamic_limit = std::min(limit + 1, no_limit());
    }
    window = {};
  }
}

// Those that have used more lines lately than a kernel that wants the LSU.
WarpSet MemoryGate::balance(const L1News& l1, WarpSet wanting) {
  int fewest = INT32_MAX;
  for_each_lane(wanting, [&](size_t k) { fewest = std::min(fewest, kernels_[k].recent_lines); });
  balance_time_ = (balance_time_ + 1) % 256;
  WarpSet behind = 0;
  for (size_t k = 0; k < context_.slots; ++k) {
    int& lines = kernels_[k].recent_lines;
    place(behind, k, lines > fewest);
    lines = balance_time_ == 0 ? lines / 2 : lines + int{l1.slot == k && l1.serves_line()};
  }
  return behind;
}

}  // namespace heddle::timing
