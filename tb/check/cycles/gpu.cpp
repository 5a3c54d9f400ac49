#include "tb/check/cycles/gpu.h"

#include "tb/check/cycles/crossbar.h"
#include "tb/check/cycles/shared_port.h"

namespace heddle::timing {

Gpu::Gpu(const Config& config, const Settings& settings, const DeviceMemory& memory,
         std::span<Outcomes> outcomes, size_t counters, bool after_reset)
    : context_{config, settings},
      outcomes_(outcomes),
      processor_(context_, memory, after_reset),
      requests_(outcomes.size()),
      from_ports_(static_cast<size_t>(config.axi.masters)),
      to_ports_(from_ports_.size()) {
  for (int master = 0; master < config.axi.masters; ++master) ports_.emplace_back(context_);
  if (config.l2.enabled) l2_ = std::make_unique<L2>(context_, after_reset);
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
  network_.reset();
  if (l2_) l2_->reset_arbiters();
  context_.quotas = {};
  for (KernelSlot& slot : slots_) slot.reset_cores();
  if (processor_.idle_reset()) return;
  if (context_.config.is_shared()) {
    sharing_ = std::make_unique<SharingControl>(context_);
    if (l2_) {
      network_ = std::make_unique<Crossbar>(context_, *l2_);
    } else {
      network_ = std::make_unique<SharedPort>(context_.config);
    }
  }
  for (uint32_t c = 0; c < outcomes_.size(); ++c)
    tiles_.push_back(std::make_unique<Tile>(context_, c, sharing_.get(), outcomes_[c], now));
}

std::optional<Difference> Gpu::step(uint64_t now, const GpuTrace& seen,
                                    std::span<const SlavePins> memory, const Questions& asked) {
  follow_reset(now);
  expected_.running = static_cast<uint32_t>(context_.are.running);
  expected_.following = static_cast<uint32_t>(context_.are.following);
  expected_.dying = static_cast<uint32_t>(context_.are.dying);
  if (network_) expected_.orders = network_->orders();
  if (l2_) expected_.write_backs = l2_->write_backs();
  if (std::string what = describe_difference(seen, expected_); !what.empty())
    return {{{}, std::move(what), false}};

  const CommandProcessor::Acts acts = processor_.acts();
  for (size_t master = 0; master < ports_.size(); ++master) {
    from_ports_[master] = ports_[master].signals(master == 0 && processor_.request());
    to_ports_[master] = {};
  }
  const WarpSet aborting = processor_.aborting();
  context_.faults = at_work_ = 0;
  granted_ = {};
  if (asked.warp) probe_ = {};
  if (auto found = step_tiles(now, seen, asked)) return found;
  const WarpSet drained = step_memory(now, memory);
  if (sharing_) sharing_->step(acts, ages_);
  ages_.update(acts.admitted, 0);
  if (acts.admitted != 0) context_.code[first_of(acts.admitted)] = processor_.take_kernel();
  processor_.step(now, acts, from_ports_[0]);
  for (size_t k = 0; k < slots_.size(); ++k)
    slots_[k].step(now, {acts, aborting, holds(drained, k), granted_[k], asked.counter});
  for (const KernelSlot& slot : slots_) slot.show(context_.are);
  expected_.kernel = acts.claimed != 0 ? std::optional(acts.record) : std::nullopt;
  return std::nullopt;
}

WarpSet Gpu::step_memory(uint64_t now, std::span<const SlavePins> memory) {
  WarpSet drained = 0;
  for (size_t k = 0; k < slots_.size(); ++k)
    place(drained, k, slots_[k].drains() && !holds(at_work_, k));
  if (l2_) drained = l2_->step(now, drained, from_ports_, to_ports_);
  for (size_t master = 0; master < ports_.size(); ++master)
    ports_[master].step(to_ports_[master], master == 0 ? processor_.request() : std::nullopt,
                        memory[master]);
  return drained;
}

std::optional<Difference> Gpu::step_tiles(uint64_t now, const GpuTrace& seen,
                                          const Questions& asked) {
  if (tiles_.empty()) return std::nullopt;
  const FromPort& from = from_ports_[0];
  BySlot<WarpSet> asking{};
  WarpSet wanting_code = 0;
  for (size_t c = 0; c < tiles_.size(); ++c) {
    for_each_lane(tiles_[c]->asks(), [&](size_t k) { asking[k] |= only(c); });
    at_work_ |= tiles_[c]->present() | (network_ ? network_->writing(c) : WarpSet{!from.data_idle});
    if (network_) place(wanting_code, c, tiles_[c]->code_request().has_value());
  }
  WarpSet granted = 0;
  for (size_t k = 0; k < slots_.size(); ++k) granted |= granted_[k] = slots_[k].grant(asking[k]);

  for (uint32_t c = 0; c < tiles_.size(); ++c) {
    Tile& tile = *tiles_[c];
    const ToCore port = network_ ? network_->signals(c, wanting_code, ports_[0], from)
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
  if (network_) {
    network_->step(now, requests_, wanting_code, ports_[0], from, to_ports_[0]);
  } else {
    to_ports_[0] = requests_[0];
  }
  return std::nullopt;
}

}  // namespace heddle::timing
