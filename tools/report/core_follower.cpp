#include "tools/report/core_follower.h"

#include <bit>

namespace heddle::report {
namespace {

uint64_t count(uint64_t set) { return static_cast<uint64_t>(std::popcount(set)); }

WarpSets only(const WarpSets& sets, WarpSet own) {
  return {sets.resident & own, sets.at_barrier & own, sets.buffered & own, sets.independent & own,
          sets.ready & own,    sets.admitted & own,   sets.allowed & own,  sets.granted & own};
}

State state_of(const WarpSets& sets, WarpSet warp, Unit unit) {
  const auto in = [&](WarpSet set) { return (set & warp) != 0; };
  if (!in(sets.resident)) return State::absent;
  if (in(sets.at_barrier)) return State::barrier;
  if (!in(sets.buffered)) return State::fetch;
  if (!in(sets.independent)) return State::result;
  if (in(sets.granted)) return State::issued;
  if (!in(sets.allowed)) return State::throttled;
  if (in(sets.ready)) return State::ready;
  if (unit == Unit::lsu) return State::lsu_busy;
  return unit == Unit::sfu ? State::sfu_busy : State::sp_busy;
}

Counter slot_of(const WarpSets& sets, WarpSet needs_lsu, WarpSet needs_sfu) {
  const WarpSet unhindered = sets.independent & sets.allowed;
  if (sets.granted != 0) return Counter::issued;
  if ((sets.ready & sets.allowed) != 0) return Counter::collector_full;
  if ((unhindered & needs_lsu) != 0) return Counter::lsu_busy;
  if ((unhindered & needs_sfu) != 0) return Counter::sfu_busy;
  if (unhindered != 0) return Counter::sp_busy;
  if (sets.independent != 0) return Counter::throttled;
  if (sets.buffered != 0) return Counter::dependency;
  if ((sets.resident & ~sets.at_barrier) != 0) return Counter::ibuffer_empty;
  return sets.resident != 0 ? Counter::barrier : Counter::no_warp;
}

}  // namespace

CoreFollower::CoreFollower(const Config& config, const LaunchHints& hints,
                           const LaunchContext& context, uint32_t slot)
    : context_(context),
      slot_(slot),
      meter_(config, hints, context.listing, context.profile),
      schedulers_(static_cast<size_t>(config.core.schedulers)),
      warps_(schedulers_.size() * static_cast<size_t>(config.warps_per_scheduler()),
             WarpFollower(context_)) {}

void CoreFollower::observe(const TraceCycle& trace, Tally& tally) {
  const auto is_own = [&](const auto& record) { return record && record->slot == slot_; };
  if (trace.start) {
    const WarpSet member = WarpSet{1} << (trace.start->warp / schedulers_.size() % 64);
    WarpSet& own = schedulers_[trace.start->warp % schedulers_.size()].own;
    own = is_own(trace.start) ? own | member : own & ~member;
    if (is_own(trace.start)) warp_of(*trace.start).start(*trace.start);
  }
  const uint64_t resident_before = tally.resident;
  for (size_t k = 0; k < schedulers_.size(); ++k) {
    const SchedulerTrace& now = trace.schedulers[k];
    const Scheduler& scheduler = schedulers_[k];
    const WarpSets sets = only(now.warps, scheduler.own);
    if (sets.granted != 0 || sets != scheduler.sets) update_states(k, sets, trace.cycle);
    ++(sets.granted == now.warps.granted ? tally.counters[scheduler.slot] : tally.other_kernel);
    tally.resident += scheduler.resident;
    tally.admitted += scheduler.admitted;
    tally.excluded += (sets.resident & ~sets.admitted) != 0 ? 1 : 0;
    if (is_own(now.decode)) warp_of(*now.decode).decode(*now.decode);
    if (is_own(now.issue)) {
      warp_of(*now.issue).issue(*now.issue);
      tally.counters[Counter::lane_instructions] += count(now.issue->mask);
    }
    if (is_own(now.sp)) warp_of(*now.sp).write(*now.sp);
    if (is_own(now.write)) warp_of(*now.write).write(*now.write);
  }
  if (tally.resident != resident_before) ++context_.profile.occupied_cycles;
  if (is_own(trace.access)) count_access(*trace.access, tally);
}

void CoreFollower::end_launch(uint64_t cycle) {
  for (WarpFollower& warp : warps_) warp.end_launch(cycle);
}

void CoreFollower::update_states(size_t number, const WarpSets& now, uint64_t cycle) {
  Scheduler& scheduler = schedulers_[number];
  const WarpSets& before = scheduler.sets;
  WarpSet changed = (now.resident ^ before.resident) | (now.at_barrier ^ before.at_barrier) |
                    (now.buffered ^ before.buffered) | (now.independent ^ before.independent) |
                    (now.ready ^ before.ready) |
                    ((now.allowed ^ before.allowed) & now.independent) | now.granted |
                    before.granted;
  for (; changed != 0; changed &= changed - 1) {
    const int index = std::countr_zero(changed);
    const WarpSet member = WarpSet{1} << index;
    WarpFollower& warp = warps_[static_cast<size_t>(index) * schedulers_.size() + number];
    const Unit unit = warp.next_unit();
    scheduler.needs_lsu = (scheduler.needs_lsu & ~member) | (unit == Unit::lsu ? member : 0);
    scheduler.needs_sfu = (scheduler.needs_sfu & ~member) | (unit == Unit::sfu ? member : 0);
    warp.enter(state_of(now, member, unit), cycle);
    if ((now.granted & member) != 0) warp.grant(cycle);
  }
  scheduler.sets = now;
  scheduler.slot = slot_of(now, scheduler.needs_lsu, scheduler.needs_sfu);
  scheduler.resident = count(now.resident);
  // A warp at a barrier counts against no limit.
  scheduler.admitted = count(now.resident & now.admitted & ~now.at_barrier);
}

void CoreFollower::count_access(const AccessRecord& record, Tally& tally) {
  const Outcome outcome = warp_of(record).access(record, meter_);
  if (record.kind < AccessKind::fence)
    tally.counters[counter_of(record.kind)] += amount_of(record.kind, record.mask);
  if (outcome == Outcome::capacity || outcome == Outcome::conflict) ++tally.refetches;
}

}  // namespace heddle::report
