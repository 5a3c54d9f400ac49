#include "gen/scheduler/scheduler.h"

#include <algorithm>

#include "gen/scheduler/policy.h"
#include "isa/counters.h"
#include "isa/registers.h"

namespace heddle::gen {
namespace {

static_assert(policy_builders.size() == policy_names.size());

// The built-in policies, merged by the register that selects one.
struct Selection {
  Signal allowed;
  Signal greedy;
  Signal by_age;
};

Selection select_policy(const Shape& s, const PolicyInputs& inputs) {
  std::optional<Selection> merged;
  for (const std::string& name : s.config.scheduler.policies) {
    const auto number =
        static_cast<size_t>(std::ranges::find(policy_names, name) - policy_names.begin());
    const Policy policy = policy_builders.at(number)(inputs);
    Selection own{.allowed = policy.allowed.value_or(ones(s.warps)),
                  .greedy = constant(1, policy.greedy),
                  .by_age = constant(1, policy.order == Order::oldest_first)};
    if (merged) {
      const Signal chosen = inputs.m.delay("uses_" + name, inputs.tuning["policy"] == number);
      own = {.allowed = mux(chosen, own.allowed, merged->allowed),
             .greedy = mux(chosen, own.greedy, merged->greedy),
             .by_age = mux(chosen, own.by_age, merged->by_age)};
    }
    merged = own;
  }
  return merged.value();
}

// Counts the places in a unit's queue, from issue until the unit frees them.
class Credits {
 public:
  Credits(Module& m, const std::string& unit, int places)
      : spent_(m.reg(unit + "_just_issued", {.reset = 0})) {
    const Signal left = m.reg(unit + "_credits", {.width = count_bits(places), .reset = places});
    const Signal next =
        m.let(unit + "_credits_next", count_step(left, m.input(unit + "_freed"), spent_));
    left.next(next);
    const Signal some = m.reg(unit + "_has_credit", {.reset = 1});
    const Signal several = m.reg(unit + "_has_credits", {.reset = places > 1});
    some.next(any(next));
    several.next(any(next.from(1)));
    available_ = m.let(unit + "_available", mux(spent_, several, some));
  }

  [[nodiscard]] const Signal& available() const { return available_; }
  void spend(const Signal& condition) const { spent_.next(condition); }

 private:
  Signal spent_;
  Signal available_;
};

// Charges the cycle to the first cause that holds.
void charge_slot(Module& m, const std::vector<std::pair<Counter, Signal>>& causes) {
  m.comment("What became of the issue slot, for the counters.");
  const int count = static_cast<int>(causes.size());
  const Signal holds = m.reg("causes", {.width = count, .reset = uint64_t{1} << (count - 1)});
  holds.next(gather(count, [&](int i) { return causes[static_cast<size_t>(i)].second; }));
  for (int i = 0; i < count; ++i) {
    const auto counter = static_cast<size_t>(causes[static_cast<size_t>(i)].first);
    m.output("event_" + std::string(counter_table.at(counter).name),
             holds[i] & none(holds.slice(0, i)));
  }
}

}  // namespace

void scheduler(Module& m, const Shape& s) {
  m.describe(
      "Warp scheduler: each cycle, grants one of the warps whose next instruction is buffered, "
      "waits "
      "for no register and has room in its unit. The `policy` register says which.\n\n"
      "Latency: none; a warp can be granted in successive cycles.\n"
      "Hazards: nothing after the grant can refuse an instruction, so the places in the LSU's "
      "queue "
      "and in the SFU are counted here.");
  const Signal resident = m.input("resident", s.warps);
  const Signal at_barrier = m.input("at_barrier", s.warps);
  const Signal present = m.input("next_present", s.warps);
  const Signal independent = m.input("next_independent", s.warps);
  const Bundle needs =
      m.input("next_needs", Layout{{"sp", s.warps}, {"sfu", s.warps}, {"lsu", s.warps}});
  const Signal collector_ready = m.input("collector_ready");
  const Signal sp_yields = m.input("sp_yields");

  const Credits lsu(m, "lsu", s.config.lsu.queue);
  const Credits sfu(m, "sfu", 1);
  const Signal ready =
      m.output("warps_ready", independent & ~(only_if(~lsu.available(), needs["lsu"]) |
                                              only_if(~sfu.available(), needs["sfu"]) |
                                              only_if(sp_yields, needs["sp"])));

  const Ages ages(m, m.input("launched", s.warps));
  const Selection policy =
      select_policy(s, {.m = m,
                        .ages = ages,
                        .resident = resident,
                        .at_barrier = at_barrier,
                        .ready = ready,
                        .next_is_memory = needs["lsu"],
                        .tuning = m.input("tuning", tuning_link()),
                        .l1 = m.input("l1", Layout{{"hit", 1}, {"miss", 1}, {"stall", 1}})});
  m.output("warps_allowed", policy.allowed);
  const Signal candidates = m.let("candidates", ready & policy.allowed);

  const Signal last =
      m.output("last_granted", m.reg("last_granted", {.width = s.warps, .reset = 0}));
  const Signal issues = m.output("grant_valid", collector_ready & any(candidates));
  const Signal stays = m.let("stays", policy.greedy & any(candidates & last));
  const Signal choice = mux(policy.by_age, ages.oldest("oldest", candidates),
                            first_after(m, "following", candidates, last));
  const Signal grant = m.output("grant", only_if(collector_ready, mux(stays, last, choice)));
  m.when(issues, [&] { last.next(grant); });
  m.output("passed_over", m.delay("passed_over", candidates & ~grant));
  lsu.spend(any(grant & needs["lsu"]));
  sfu.spend(any(grant & needs["sfu"]));

  const Signal unhindered = m.let("unhindered", independent & policy.allowed);
  charge_slot(m, {{Counter::issued, issues},
                  {Counter::collector_full, any(candidates)},
                  {Counter::lsu_busy, any(unhindered & needs["lsu"])},
                  {Counter::sfu_busy, any(unhindered & needs["sfu"])},
                  {Counter::sp_busy, any(unhindered)},
                  {Counter::throttled, any(independent)},
                  {Counter::dependency, any(present)},
                  {Counter::ibuffer_empty, any(resident & ~at_barrier)},
                  {Counter::barrier, any(resident)},
                  {Counter::no_warp, ones(1)}});
}

}  // namespace heddle::gen
