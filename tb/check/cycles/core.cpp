#include "tb/check/cycles/core.h"

#include "support/error.h"

namespace heddle::timing {

Core::Core(const Config& config, const Config::Scheduler& tuning, RunningKernel& kernel,
           Outcomes& outcomes, uint64_t now)
    : code_base_(static_cast<uint32_t>(kernel.packet().kernel_object) + code_alignment),
      scheduler_bits_(index_bits(config.core.schedulers)),
      code_(config, kernel),
      shared_{config, tuning, code_, outcomes, {config.icache, now}},
      lsu_(shared_, now),
      groups_(config) {
  const auto schedulers = static_cast<size_t>(config.core.schedulers);
  partitions_.reserve(schedulers);
  for (size_t k = 0; k < schedulers; ++k) partitions_.emplace_back(shared_, k);
}

Dispatcher::Core Core::view_for(uint64_t now, uint32_t next_warp) const {
  const size_t k = scheduler_of(next_warp);
  const bool loads = lsu_.result() && scheduler_of(lsu_.result()->warp) == k;
  return {resident_, groups_.occupied(), !loads && partitions_[k].takes_preload(now),
          partitions_[k].takes_launch()};
}

Core::Outputs Core::step(uint64_t now, const Inputs& in, ToPort& requests, TraceCycle& trace) {
  Outputs out{.faults = lsu_.faulted()};
  if (const auto offset = shared_.instruction_cache.request()) requests.code = code_base_ + *offset;
  const bool result_taken =
      lsu_.result() && partitions_[scheduler_of(lsu_.result()->warp)].takes_load();

  CoreSet resident{};
  CoreSet at_barrier{};
  Reports reports{};
  std::array<std::optional<Op>, max_schedulers> to_lsu;
  for (size_t k = 0; k < partitions_.size(); ++k) {
    const Partition::Outputs own = step_partition(now, k, in, trace.schedulers[k]);
    resident[k] = trace.schedulers[k].warps.resident;
    at_barrier[k] = trace.schedulers[k].warps.at_barrier;
    reports[k] = partitions_[k].report();
    to_lsu[k] = own.to_lsu;
    out = {out.faults || own.faults, out.grants_illegal || own.grants_illegal};
    for_each_lane(resident[k] ^ partitions_[k].resident(),
                  [&](size_t warp) { resident_ ^= only(warp << scheduler_bits_ | k); });
  }
  shared_.reports = reports;
  groups_.step(resident, at_barrier, in.start);
  if (in.start != nullptr) group_bases_[in.start->record.warp] = in.start->group_base;
  if (shared_.instruction_cache.end_cycle(in.port.takes_block, in.port.code_arrives)) {
    shared_.count(Counter::icache_misses);
  }
  if (const WarpSet served = lsu_.step(now, result_taken, in.port, requests, in.seen, trace)) {
    partitions_[first_of(served)].free_lsu_place(now);
  }
  for (size_t k = 0; k < partitions_.size(); ++k) {
    if (to_lsu[k]) enqueue(k, *to_lsu[k]);
  }
  return out;
}

Partition::Outputs Core::step_partition(uint64_t now, size_t k, const Inputs& in,
                                        SchedulerTrace& trace) {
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
  own.preload = if_own(in.preload, preload);
  if (in.start != nullptr && scheduler_of(in.start->record.warp) == k) {
    own.launch = {.warp = own_number(in.start->record.warp), .mask = in.start->record.mask};
    own.launched_group = in.start->place;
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

void Core::enqueue(size_t scheduler, const Op& op) {
  using Kind = MemoryOp::Kind;
  const auto warp = static_cast<uint32_t>(op.warp << scheduler_bits_ | scheduler);
  std::deque<Outcomes::Access>& known = shared_.outcomes.accesses[warp];
  if (known.empty()) {
    fail(Status::hardware_wrong,
         "the hardware is wrong: warp {} read the operands of PC {} before they were written", warp,
         op.pc);
  }
  const InstructionRow& row = *op.facts->row;
  auto access = std::make_shared<MemoryOp>(MemoryOp{{op.facts, op.pc, warp, op.mask},
                                                    !row.accesses_memory() ? Kind::fence
                                                    : row.is_atomic()      ? Kind::atomic
                                                    : op.facts->writes     ? Kind::load
                                                                           : Kind::store,
                                                    op.facts->segment == Segment::group,
                                                    known.front().faults,
                                                    known.front().addresses,
                                                    op.mask});
  known.pop_front();
  if (access->in_group) {
    for_each_lane(op.mask, [&](size_t lane) { access->addresses[lane] += group_bases_[warp]; });
  }
  lsu_.enqueue(scheduler, std::move(access));
}

}  // namespace heddle::timing
