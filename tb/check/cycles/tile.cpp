#include "tb/check/cycles/tile.h"

namespace heddle::timing {

Tile::Tile(Context& context, uint32_t core, const SharingControl* sharing, Outcomes& outcomes,
           uint64_t now)
    : scheduler_bits_(index_bits(context.config.core.schedulers)),
      shared_{context, context.config, core, outcomes, {context, now}},
      placer_(context, core, sharing),
      starter_(context),
      lsu_(shared_, now),
      gate_(context),
      groups_(context.config) {
  const auto schedulers = static_cast<size_t>(context.config.core.schedulers);
  partitions_.reserve(schedulers);
  for (size_t k = 0; k < schedulers; ++k) partitions_.emplace_back(shared_, k);
  trace_.schedulers.resize(schedulers);
}

ToPort Tile::step(uint64_t now, const Inputs& in) {
  const size_t k = scheduler_of(starter_.next_warp());
  const bool loads = lsu_.result() && scheduler_of(lsu_.result()->warp) == k;
  const WarpStarter::Core view{resident_, !loads && partitions_[k].takes_preload(now),
                               partitions_[k].takes_launch()};
  const WarpSet occupied = groups_.occupied();
  const bool group_started = starter_.group_started();
  trace_.cycle = now;
  trace_.start = std::exchange(started_, std::nullopt);
  if (const WarpStart* start = starter_.starting()) {
    (started_ = start->record)->core = shared_.core;
    group_bases_[start->record.warp] = start->group_base;
  }
  if (shared_.context.slots > 1) step_gate();
  const ToPort requests = step_core(now, in);
  starter_.step(placer_.starting(), view);
  placer_.step(occupied, view.resident, in.granted, group_started);
  return requests;
}

void Tile::step_gate() {
  MemoryGate::Inputs in{.l1 = lsu_.news(), .present = present()};
  for (const Partition& partition : partitions_) {
    for_each_lane(partition.tenants().granted(), [&](size_t slot) { ++in.granted[slot]; });
    in.wanting |= partition.tenants().wanting();
  }
  shared_.gates = gate_.step(in);
}

ToPort Tile::step_core(uint64_t now, const Inputs& in) {
  ToPort requests{.code = code_request()};
  const bool result_taken =
      lsu_.result() && partitions_[scheduler_of(lsu_.result()->warp)].takes_load();

  CoreSet resident{};
  CoreSet at_barrier{};
  Reports reports{};
  std::array<std::optional<Op>, max_schedulers> to_lsu;
  for (size_t k = 0; k < partitions_.size(); ++k) {
    const Partition::Outputs own = step_partition(now, k, in);
    resident[k] = trace_.schedulers[k].warps.resident;
    at_barrier[k] = trace_.schedulers[k].warps.at_barrier;
    reports[k] = partitions_[k].report();
    to_lsu[k] = own.to_lsu;
    if (own.starved != 0)
      object(k, first_of(own.starved), "the policy starves the warp, which has long been ready");
    for_each_lane(resident[k] ^ partitions_[k].resident(),
                  [&](size_t warp) { resident_ ^= only(warp << scheduler_bits_ | k); });
  }
  shared_.reports = reports;
  groups_.step(resident, at_barrier, starter_.starting());
  shared_.instruction_cache.end_cycle(now, in.port);
  if (const WarpSet served = lsu_.step(now, result_taken, in.port, requests, in.seen, trace_)) {
    partitions_[first_of(served)].free_lsu_place(now);
  }
  for (size_t k = 0; k < partitions_.size(); ++k) {
    if (const std::optional<Op>& op = to_lsu[k]) enqueue(k, *op);
  }
  return requests;
}

Partition::Outputs Tile::step_partition(uint64_t now, size_t k, const Inputs& in) {
  SchedulerTrace& trace = trace_.schedulers[k];
  const WarpStart* start = starter_.starting();
  Partition& partition = partitions_[k];
  Partition::Inputs own{
      .l1 = lsu_.news(), .seen = in.seen.schedulers[k].warps, .released = groups_.released()[k]};
  const auto if_own = [&](const std::optional<Result>& result, Result& renumbered) -> Result* {
    if (!result || scheduler_of(result->warp) != k) return nullptr;
    renumbered = *result;
    renumbered.warp = own_number(result->warp);
    return &renumbered;
  };
  Result loaded;
  Result preload;
  own.loaded = if_own(lsu_.result(), loaded);
  own.preload = if_own(starter_.preload(), preload);
  if (start != nullptr) own.start = start->ends_group;
  if (start != nullptr && scheduler_of(start->record.warp) == k) {
    own.launch = {.warp = own_number(start->record.warp),
                  .mask = start->record.mask,
                  .slot = start->record.slot};
    own.launched_group = start->place;
  }

  partition.begin_cycle(now);
  if (!in.probed_warp || scheduler_of(*in.probed_warp) != k) return partition.step(now, own, trace);
  const uint32_t warp = own_number(*in.probed_warp);
  probe_ = partition.probe(warp);
  const Partition::Outputs out = partition.step(now, own, trace);
  if (probe_.state == WarpState::ready && !holds(trace.warps.allowed & trace.warps.ready, warp)) {
    probe_.state = holds(trace.warps.allowed, warp) ? WarpState::unit : WarpState::throttled;
  }
  return out;
}

void Tile::enqueue(size_t scheduler, const Op& op) {
  using Kind = MemoryOp::Kind;
  const auto warp = static_cast<uint32_t>(op.warp << scheduler_bits_ | scheduler);
  const InstructionRow& row = *op.facts->row;
  const Kind atomic =
      op.facts->is_global && shared_.config.l2.enabled ? Kind::update : Kind::atomic;
  auto access = std::make_shared<MemoryOp>(MemoryOp{{op.facts, op.pc, warp, op.mask, op.slot},
                                                    !row.accesses_memory() ? Kind::fence
                                                    : row.is_atomic()      ? atomic
                                                    : op.facts->writes     ? Kind::load
                                                                           : Kind::store,
                                                    !op.facts->is_global,
                                                    false,
                                                    {},
                                                    op.mask});
  // Where a dying kernel's access goes does not matter.
  if (std::deque<Outcomes::Access>& known = shared_.outcomes.accesses[warp]; !known.empty()) {
    access->faults = known.front().faults;
    access->addresses = known.front().addresses;
    known.pop_front();
  } else if (!holds(shared_.context.are.dying, op.slot)) {
    object(scheduler, op.warp, "the warp read an access's operands before they were written");
  }
  if (access->in_group) {
    for_each_lane(op.mask, [&](size_t lane) { access->addresses[lane] += group_bases_[warp]; });
  }
  lsu_.enqueue(scheduler, std::move(access));
}

void Tile::object(size_t scheduler, size_t warp, const char* what) {
  objection_ = {{{.cycle = trace_.cycle,
                  .core = shared_.core,
                  .warp = static_cast<uint32_t>(warp << scheduler_bits_ | scheduler),
                  .slot = partitions_[scheduler].probe(warp).slot}},
                what};
}

}  // namespace heddle::timing
