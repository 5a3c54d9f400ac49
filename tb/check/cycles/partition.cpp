#include "tb/check/cycles/partition.h"

namespace heddle::timing {

// The hardware runs its first policy for a cycle, until it has decoded the register.
Partition::Partition(Shared& shared, size_t number)
    : shared_(shared),
      number_(number),
      fetch_(shared.config, shared.code, shared.instruction_cache),
      scoreboard_(shared.config),
      scheduler_(shared.config, make_policy_model(shared.tuning.policy, shared.config),
                 shared.tuning.policy == shared.config.scheduler.policies.front() ? 0 : 1),
      execution_(shared.config),
      stacks_(static_cast<size_t>(shared.config.warps_per_scheduler())),
      lsu_{shared.config.lsu.queue} {}

void Partition::begin_cycle(uint64_t now) {
  scoreboard_.begin_cycle(now);
  lsu_.begin_cycle(now);
  sfu_.begin_cycle(now);
}

Probe Partition::probe(size_t warp) const {
  if (!holds(resident(), warp)) return {};
  const SimtStacks::Path& path = stacks_.path(warp);
  Probe probe{holds(at_barrier(), warp) ? WarpState::barrier : WarpState::instruction,
              !holds(without_path_, warp) && !path.faulted,
              static_cast<uint32_t>(path.frames.size()), fetch_.next_pc(warp).value_or(path.pc),
              path.mask};
  if (holds(scoreboard_.next().buffered, warp)) {
    probe.state =
        holds(scoreboard_.next().independent, warp) ? WarpState::ready : WarpState::dependency;
    probe.pc = scoreboard_.next_of(warp).pc;
    probe.mask = scoreboard_.next_of(warp).mask;
  }
  return probe;
}

Partition::Outputs Partition::step(uint64_t now, const Inputs& in, SchedulerTrace& trace) {
  Outputs out;
  schedule(now, in, trace.warps);
  const WarpSets& sets = trace.warps;
  shared_.count(cause_of(sets));

  const WarpSet passed_over =
      std::exchange(passed_over_, sets.ready & sets.allowed & ~sets.granted);
  const Fetch::Outputs fetched = fetch_.step(now, passed_over, scoreboard_, stacks_);
  record(now, fetched.decoded ? &*fetched.decoded : nullptr, trace.decode);

  std::optional<Op> granted;
  if (sets.granted != 0) {
    granted = scoreboard_.grant(first_of(sets.granted));
    fetch_.free_place(granted->warp);
    if (granted->facts->unit == Unit::lsu) --lsu_.free;
    if (granted->facts->unit == Unit::sfu) --sfu_.free;
    out.grants_illegal = granted->facts->row == nullptr;
  }
  record(now, execution_.issuing(now), trace.issue);
  if (trace.issue) {
    shared_.count(Counter::lane_instructions,
                  static_cast<uint64_t>(std::popcount(trace.issue->mask)));
  }
  const Execution::Outputs done = execution_.step(now, granted, in.loaded, in.preload, scoreboard_);
  record(now, done.sp_write, trace.sp);
  record(now, done.late_write, trace.write);
  if (done.frees_sfu) sfu_.give_back(now);

  SimtStacks::Inputs steps{
      .launch = in.launch, .at_meeting = fetched.at_meeting, .released = in.released};
  if (done.elsewhere && done.elsewhere->facts->unit == Unit::lsu) {
    out.to_lsu = done.elsewhere;
  } else if (done.elsewhere) {
    steps.control = done.elsewhere;
    steps.taken = shared_.outcomes.taken[core_warp(done.elsewhere->warp)];
  }
  const SimtStacks::Outputs stepped = stacks_.step(now, steps);
  fetch_.resume(stepped.resumed, stacks_);
  without_path_ = (without_path_ | (in.launch ? only(in.launch->warp) : 0)) & ~stepped.resumed;
  if (stepped.diverges) shared_.count(Counter::divergent_branches);
  out.faults = stepped.faults;
  return out;
}

void Partition::schedule(uint64_t now, const Inputs& in, WarpSets& sets) {
  const NextInstructions& next = scoreboard_.next();
  const WarpSet without_room = (lsu_.free == 0 ? next.need(Unit::lsu) : 0) |
                               (sfu_.free == 0 ? next.need(Unit::sfu) : 0) |
                               (execution_.sp_yields() ? next.need(Unit::sp) : 0);
  sets = {resident(), at_barrier(), next.buffered, next.independent,
          next.independent & ~without_room};
  scheduler_.step({.tuning = shared_.tuning,
                   .ages = scheduler_.ages(),
                   .next = next,
                   .l1 = in.l1,
                   .reports = shared_.reports,
                   .scheduler = number_,
                   .resident = sets.resident,
                   .at_barrier = sets.at_barrier,
                   .ready = sets.ready,
                   .launched = in.launch ? only(in.launch->warp) : 0,
                   .launched_group = in.launched_group,
                   .issuing = execution_.issuing(now)},
                  execution_.collector_ready(now), in.seen, sets);
}

// The first row of the counters' table that holds.
Counter Partition::cause_of(const WarpSets& sets) const {
  const WarpSet unhindered = sets.independent & sets.allowed;
  if (sets.granted != 0) return Counter::issued;
  if ((sets.ready & sets.allowed) != 0) return Counter::collector_full;
  if ((unhindered & scoreboard_.next().need(Unit::lsu)) != 0) return Counter::lsu_busy;
  if ((unhindered & scoreboard_.next().need(Unit::sfu)) != 0) return Counter::sfu_busy;
  if (unhindered != 0) return Counter::sp_busy;
  if (sets.independent != 0) return Counter::throttled;
  if (sets.buffered != 0) return Counter::dependency;
  if (sets.resident != sets.at_barrier) return Counter::ibuffer_empty;
  return sets.resident != 0 ? Counter::barrier : Counter::no_warp;
}

uint32_t Partition::core_warp(uint32_t warp) const {
  return warp * static_cast<uint32_t>(shared_.config.core.schedulers) +
         static_cast<uint32_t>(number_);
}

void Partition::record(uint64_t now, const Op* op, std::optional<IssueRecord>& record) const {
  record.reset();
  if (op != nullptr) record = {{now, 0, core_warp(op->warp), op->mask}, op->pc};
}

void Partition::record(uint64_t now, const std::optional<Result>& result,
                       std::optional<WriteRecord>& record) const {
  record.reset();
  if (result) record = {{now, 0, core_warp(result->warp), result->mask}, false, result->reg};
}

}  // namespace heddle::timing
