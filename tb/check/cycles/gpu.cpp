#include "tb/check/cycles/gpu.h"

namespace heddle::timing {

Gpu::Gpu(const Config& config, const Settings& settings, const DeviceMemory& memory,
         std::span<Outcomes> outcomes, size_t counters, bool after_reset)
    : context_{config, settings},
      outcomes_(outcomes),
      processor_(context_, memory),
      port_(context_),
      requests_(outcomes.size()) {
  for (uint32_t k = 0; k < context_.slots; ++k)
    slots_.emplace_back(context_, k, counters, after_reset);
}

void Gpu::clear_fault(size_t slot) {
  slots_[slot].clear_fault();
  slots_[slot].show(context_.are);
}

void Gpu::follow_reset(uint64_t now) {
  if (processor_.idle_reset() == tiles_.empty()) return;
  tiles_.clear();
  sharing_.reset();
  crossbar_.reset();
  context_.quotas = {};
  for (KernelSlot& slot : slots_) slot.reset_cores();
  if (processor_.idle_reset()) return;
  if (context_.config.is_shared()) {
    sharing_ = std::make_unique<SharingControl>(context_);
    crossbar_ = std::make_unique<Crossbar>(context_);
  }
  for (uint32_t c = 0; c < outcomes_.size(); ++c)
    tiles_.push_back(std::make_unique<Tile>(context_, c, sharing_.get(), outcomes_[c], now));
}

std::optional<Difference> Gpu::step(uint64_t now, const GpuTrace& seen, const SlavePins& memory,
                                    const Questions& asked) {
  follow_reset(now);
  expected_.running = static_cast<uint32_t>(context_.are.running);
  expected_.dying = static_cast<uint32_t>(context_.are.dying);
  if (crossbar_) expected_.orders = crossbar_->orders();
  if (std::string what = describe_difference(seen, expected_); !what.empty())
    return {{{}, std::move(what), false}};

  const CommandProcessor::Acts acts = processor_.acts();
  const std::optional<uint32_t> packet = processor_.request();
  const FromPort from = port_.signals(packet.has_value());
  const WarpSet aborting = processor_.aborting();
  ToPort requests;
  context_.faults = at_work_ = 0;
  granted_ = {};
  if (asked.warp) probe_ = {};
  if (auto found = step_tiles(now, seen, from, asked, requests)) return found;
  port_.step(requests, packet, memory);
  if (sharing_) sharing_->step(acts, ages_);
  ages_.update(acts.admitted, 0);
  if (acts.admitted != 0) context_.code[first_of(acts.admitted)] = processor_.take_kernel();
  processor_.step(now, acts, from);
  for (size_t k = 0; k < slots_.size(); ++k)
    slots_[k].step(now, {acts, aborting, holds(at_work_, k), granted_[k], asked.counter});
  for (const KernelSlot& slot : slots_) slot.show(context_.are);
  expected_.kernel = acts.claimed != 0 ? std::optional(acts.record) : std::nullopt;
  return std::nullopt;
}

std::optional<Difference> Gpu::step_tiles(uint64_t now, const GpuTrace& seen, const FromPort& from,
                                          const Questions& asked, ToPort& requests) {
  if (tiles_.empty()) return std::nullopt;
  BySlot<WarpSet> asking{};
  WarpSet wanting_code = 0;
  for (size_t c = 0; c < tiles_.size(); ++c) {
    for_each_lane(tiles_[c]->asks(), [&](size_t k) { asking[k] |= only(c); });
    at_work_ |=
        tiles_[c]->present() | (crossbar_ ? crossbar_->writing(c) : WarpSet{!from.data_idle});
    if (crossbar_) place(wanting_code, c, tiles_[c]->code_request().has_value());
  }
  WarpSet granted = 0;
  for (size_t k = 0; k < slots_.size(); ++k) granted |= granted_[k] = slots_[k].grant(asking[k]);

  for (uint32_t c = 0; c < tiles_.size(); ++c) {
    Tile& tile = *tiles_[c];
    const ToCore port = crossbar_ ? crossbar_->signals(c, wanting_code, port_, from)
                                  : ToCore{from.has_line_room,
                                           from.takes_atomic,
                                           from.answers_atomic,
                                           from.takes_code_request,
                                           from.data_idle,
                                           from.last_beat_for(Reader::l1),
                                           from.last_beat_for(Reader::code)};
    const bool is_probed = asked.warp && asked.core == c;
    requests_[c] = tile.step(
        now, {port, *seen.cores[c], holds(granted, c), is_probed ? asked.warp : std::nullopt});
    if (is_probed) probe_ = tile.probe();
    if (auto found = first_difference(*seen.cores[c], tile.trace(), c)) return found;
    if (tile.objection()) return tile.objection();
  }
  requests = crossbar_ ? crossbar_->step(requests_, port_, from) : requests_[0];
  return std::nullopt;
}

}  // namespace heddle::timing
