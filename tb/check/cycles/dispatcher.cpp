#include "tb/check/cycles/dispatcher.h"

namespace heddle::timing {

Dispatcher::Dispatcher(const Config& config, const RunningKernel& kernel)
    : kernel_(kernel),
      lanes_(static_cast<uint32_t>(config.core.lanes)),
      preloads_(std::popcount(kernel.descriptor().preloads & low_bits(preload_count))),
      group_bytes_(round_up(kernel.packet().group_segment_size, 4U)) {
  const Target target = config.target();
  const int windows = target.group_memory_bytes / std::max(static_cast<int>(group_bytes_), 1);
  places_ = static_cast<size_t>(std::min(target.groups, windows));
  const int rows = round_up(static_cast<int>(kernel.descriptor().registers), target.register_banks);
  warps_with_registers_ = std::min(config.warps_per_scheduler(), target.register_rows / rows);
  usable_warps_ = low_bits(std::min(target.warps, warps_with_registers_ * target.schedulers));
}

void Dispatcher::step(const Core& core) {
  const bool group_started = starts_ && warp_.ends_group;
  fill_warps(core);
  place_group(core.occupied_places, group_started);
}

// The places are tried by turns, one a cycle, from that of the previous group.
void Dispatcher::place_group(uint64_t occupied, bool group_started) {
  if (placing_ == Placing::first || placing_ == Placing::cut) {
    placing_ = placing_ == Placing::first ? Placing::cut : Placing::search;
  } else if (placing_ == Placing::search && holds(occupied, warp_.place)) {
    warp_.place = (warp_.place + 1) % places_;
  } else if (placing_ == Placing::search) {
    warp_.group_base = static_cast<uint32_t>(warp_.place) * group_bytes_;
    placing_ = Placing::placed;
  } else if (group_started) {
    placing_ = kernel_.next_group(warp_.record.group) ? Placing::cut : Placing::finished;
  }
}

void Dispatcher::fill_warps(const Core& core) {
  const bool preload_waited = preload_.has_value();
  if (core.takes_preload) preload_.reset();
  if (std::exchange(starts_, false)) {
    ++warp_.record.index;
    find_warp(core.resident | only(warp_.record.warp));
    if (warp_.ends_group) filling_ = Filling::idle;
  } else if (filling_ == Filling::idle && placing_ == Placing::placed) {
    item_ = warp_.record.index = 0;
    filling_ = Filling::find;
  } else if (filling_ == Filling::find) {
    find_warp(core.resident);
  } else if (filling_ == Filling::cut) {
    cut_run();
  } else if (filling_ == Filling::preload && !preload_) {
    if (preloads_ > 0) preload_ = {warp_.record.warp, static_cast<uint32_t>(next_register_), run_};
    if (++next_register_ >= preloads_) filling_ = run_ends_warp_ ? Filling::start : Filling::cut;
  } else if (filling_ == Filling::start) {
    starts_ = core.takes_launch && !preload_waited;
  }
}

void Dispatcher::find_warp(WarpSet resident) {
  const WarpSet vacant = usable_warps_ & ~resident;
  filling_ = vacant != 0 ? Filling::cut : Filling::find;
  if (vacant != 0) warp_.record.warp = static_cast<uint32_t>(first_of(vacant));
  warp_.record.mask = 0;
}

void Dispatcher::cut_run() {
  const Dim3 size = kernel_.size_of(warp_.record.group);
  const uint32_t lane = item_ % lanes_;
  const uint32_t length = std::min(size[0] - item_ % size[0], lanes_ - lane);
  run_ = low_bits(static_cast<int>(length)) << lane;
  item_ += length;
  warp_.record.mask |= run_;
  warp_.ends_group = item_ == size[0] * size[1] * size[2];
  run_ends_warp_ = warp_.ends_group || item_ % lanes_ == 0;
  next_register_ = 0;
  filling_ = Filling::preload;
}

}  // namespace heddle::timing
