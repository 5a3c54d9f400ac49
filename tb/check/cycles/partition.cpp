#include "tb/check/cycles/partition.h"

namespace heddle::timing {

// The hardware runs its first policy for a cycle, until it has decoded the register.
Partition::Partition(Shared& shared, size_t number)
    : shared_(shared),
      number_(number),
      fetch_(shared.context, shared.instruction_cache),
      scoreboard_(shared.config),
      scheduler_(
          shared.config, make_policy_model(shared.context.settings.tuning.policy, shared.config),
          shared.context.settings.tuning.policy == shared.config.scheduler.policies.front() ? 0
                                                                                            : 1),
      tenants_(shared.context),
      starvation_(shared.config.warps_per_scheduler(), shared.context.settings.tuning.time_slice),
      execution_(shared.config),
      stacks_(static_cast<size_t>(shared.config.warps_per_scheduler())),
      lsu_{shared.config.lsu.queue} {}

void Partition::begin_cycle(uint64_t now) {
  scoreboard_.begin_cycle(now);
  lsu_.begin_cycle(now);
  sfu_.begin_cycle(now);
  dp_.begin_cycle(now);
}

Probe Partition::probe(size_t warp) const {
  if (!holds(resident(), warp)) return {};
  const SimtStacks::Path& path = stacks_.path(warp);
  Probe probe{holds(at_barrier(), warp) ? WarpState::barrier : WarpState::instruction,
              !holds(without_path_, warp),
              static_cast<uint32_t>(path.frames.size()),
              fetch_.next_pc(warp).value_or(path.pc),
              path.mask,
              path.slot};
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
  out.starved = schedule(now, in, trace.warps);
  Context& context = shared_.context;
  const WarpSets& sets = trace.warps;

  const WarpSet passed_over =
      std::exchange(passed_over_, sets.ready & sets.allowed & ~sets.granted);
  const Fetch::Outputs fetched = fetch_.step(now, passed_over, scoreboard_, stacks_);
  record(now, fetched.decoded ? &*fetched.decoded : nullptr, trace.decode);

  std::optional<Op> granted;
  if (sets.granted != 0) {
    granted = scoreboard_.grant(first_of(sets.granted));
    fetch_.free_place(granted->warp);
    if (granted->facts->unit == Unit::lsu) --lsu_.free;
    if (granted->facts->unit == Unit::lsu && granted->facts->reads_l1) ++loads_ahead_;
    if (granted->facts->unit == Unit::sfu) --sfu_.free;
    if (granted->facts->unit == Unit::dp) --dp_.free;
  }
  record(now, execution_.issuing(now), trace.issue);
  if (trace.issue) {
    context.count(trace.issue->slot, Counter::lane_instructions,
                  static_cast<uint64_t>(std::popcount(trace.issue->mask)));
  }
  const Execution::Outputs done = execution_.step(now, granted, in.loaded, in.preload, scoreboard_);
  record(now, done.sp_write, trace.sp);
  record(now, done.late_write, trace.write);
  if (done.frees_sfu) sfu_.give_back(now);
  if (done.frees_dp) dp_.give_back(now);

  SimtStacks::Inputs steps{
      .launch = in.launch, .at_meeting = fetched.at_meeting, .released = in.released};
  if (done.elsewhere && done.elsewhere->facts->unit == Unit::lsu) {
    out.to_lsu = done.elsewhere;
  } else if (done.elsewhere) {
    steps.control = done.elsewhere;
    if (!holds(context.are.dying, done.elsewhere->slot))
      steps.taken = shared_.outcomes.taken[core_warp(done.elsewhere->warp)];
  }
  const SimtStacks::Outputs stepped = stacks_.step(now, steps);
  fetch_.resume(stepped.resumed, stacks_);
  without_path_ = (without_path_ | (in.launch ? only(in.launch->warp) : 0)) & ~stepped.resumed;
  if (stepped.diverges) context.count(*stepped.diverges, Counter::divergent_branches);
  context.faults |= stepped.faults;
  return out;
}

WarpSet Partition::schedule(uint64_t now, const Inputs& in, WarpSets& sets) {
  const NextInstructions& next = scoreboard_.next();
  const bool holds_loads = in.l1.is_crowded || (in.l1.loads_wait && loads_ahead_ > 0);
  if (in.l1.passed_load &&
      *in.l1.passed_load % static_cast<size_t>(shared_.config.core.schedulers) == number_)
    --loads_ahead_;
  const WarpSet without_room = (lsu_.free == 0 ? next.need(Unit::lsu) : 0) |
                               (holds_loads ? next.read_l1 & next.need(Unit::lsu) : 0) |
                               (sfu_.free == 0 ? next.need(Unit::sfu) : 0) |
                               (dp_.free == 0 ? next.need(Unit::dp) : 0) |
                               (execution_.sp_yields() ? next.need(Unit::sp) : 0);
  sets = {resident(), at_barrier(), next.buffered, next.independent,
          next.independent & ~without_room};
  const bool shares = shared_.context.slots > 1;
  const Gates& gates = shared_.gates;
  const WarpSet held = shares ? tenants_.held(next.global, gates) : 0;
  const View view{.tuning = shared_.context.settings.tuning,
                  .ages = scheduler_.ages(),
                  .next = next,
                  .l1 = in.l1,
                  .reports = shared_.reports,
                  .scheduler = number_,
                  .resident = sets.resident,
                  .at_barrier = sets.at_barrier,
                  .ready = sets.ready & ~held,
                  .launched = in.launch ? only(in.launch->warp) : 0,
                  .launched_group = in.launched_group,
                  .issuing = execution_.issuing(now),
                  .last_granted = scheduler_.last_granted(),
                  .kernels = std::span(tenants_.warps()).first(shares ? shared_.context.slots : 0),
                  .blocking = tenants_.stopped(next.global, gates.blocking, gates.were_blocking),
                  .start = in.start};
  scheduler_.choose(view, execution_.collector_ready(now), held, in.seen, sets);
  charge_kernels(sets);
  if (shares) tenants_.step(view, sets, in.launch);
  scheduler_.end_cycle(view, sets);
  return scheduler_.has_model() ? 0 : starvation_.step(sets, held);
}

void Partition::charge_kernels(const WarpSets& sets) {
  Context& context = shared_.context;
  if (context.slots == 1) return context.count(0, cause_of(sets, every_warp));
  for_each_lane(context.are.running, [&](size_t k) {
    const WarpSet own = tenants_.warps()[k];
    if ((sets.granted & ~own) != 0) {
      ++context.lost_to_others[k];
    } else {
      context.count(static_cast<uint32_t>(k), cause_of(sets, own));
    }
  });
}

// The first row of the counters' table that holds for these warps.
Counter Partition::cause_of(const WarpSets& sets, WarpSet own) const {
  const WarpSet unhindered = sets.independent & sets.allowed & own;
  if (sets.granted != 0) return Counter::issued;
  if ((sets.ready & unhindered) != 0) return Counter::collector_full;
  if ((unhindered & scoreboard_.next().need(Unit::lsu)) != 0) return Counter::lsu_busy;
  if ((unhindered & scoreboard_.next().need(Unit::sfu)) != 0) return Counter::sfu_busy;
  if (unhindered != 0) return Counter::sp_busy;
  if ((sets.independent & own) != 0) return Counter::throttled;
  if ((sets.buffered & own) != 0) return Counter::dependency;
  if ((sets.resident & ~sets.at_barrier & own) != 0) return Counter::ibuffer_empty;
  return (sets.resident & own) != 0 ? Counter::barrier : Counter::no_warp;
}

uint32_t Partition::core_warp(uint32_t warp) const {
  return warp * static_cast<uint32_t>(shared_.config.core.schedulers) +
         static_cast<uint32_t>(number_);
}

void Partition::record(uint64_t now, const Op* op, std::optional<IssueRecord>& record) const {
  record.reset();
  if (op != nullptr)
    record = {{now, shared_.core, core_warp(op->warp), op->mask, op->slot}, op->pc};
}

void Partition::record(uint64_t now, const std::optional<Result>& result,
                       std::optional<WriteRecord>& record) const {
  record.reset();
  if (result)
    record = {{now, shared_.core, core_warp(result->warp), result->mask, result->slot},
              false,
              result->reg};
}

}  // namespace heddle::timing
