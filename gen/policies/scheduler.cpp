#include "gen/policies/scheduler.h"

#include "gen/policies/selection.h"
#include "gen/policies/time_slices.h"
#include "isa/counters.h"

namespace heddle::gen {
namespace {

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
    const Signal more = m.reg(unit + "_has_credits", {.reset = places > 1});
    some.next(any(next));
    more.next(any(next.from(1)));
    available_ = m.let(unit + "_available", mux(spent_, more, some));
  }

  [[nodiscard]] const Signal& available() const { return available_; }
  void spend(const Signal& condition) const { spent_.next(condition); }

 private:
  Signal spent_;
  Signal available_;
};

// That one of these warps issued, or why none did. The first that holds counts.
std::vector<std::pair<Counter, Signal>> causes_among(const Signal& issues, const Bundle& sets) {
  return {{Counter::issued, issues},
          {Counter::collector_full, any(sets["candidates"])},
          {Counter::lsu_busy, any(sets["unhindered"] & sets["lsu"])},
          {Counter::sfu_busy, any(sets["unhindered"] & sets["sfu"])},
          {Counter::sp_busy, any(sets["unhindered"])},
          {Counter::throttled, any(sets["independent"])},
          {Counter::dependency, any(sets["present"])},
          {Counter::ibuffer_empty, any(sets["resident"] & ~sets["at_barrier"])},
          {Counter::barrier, any(sets["resident"])},
          {Counter::no_warp, ones(1)}};
}

// For each kernel slot, one bit for each cause, with other_kernel after issued.
void charge_kernels(Module& m, const Shape& s, const std::optional<Kernels>& kernels,
                    const Signal& issues, const Bundle& sets) {
  const Signal running = m.input("kernels_running", s.slots);
  m.comment("What became of the issue slot, as each kernel sees it.");
  for (int k = 0; k < s.slots; ++k) {
    const Signal holds =
        m.reg({"causes", k}, {.width = slot_cause_count, .reset = 1U << (slot_cause_count - 1)});
    m.output({"causes", k}, holds);
    m.when(running[k], [&] {
      Bundle own;
      for (const auto& [name, set] : sets.members())
        own.set(name, kernels ? set & kernels->warps(k) : set);
      std::vector<Signal> bits;
      for (const auto& cause : causes_among(any(own["grant"]), own)) bits.push_back(cause.second);
      bits.insert(bits.begin() + 1, issues);
      holds.next(gather(slot_cause_count, [&](int i) { return bits.at(static_cast<size_t>(i)); }));
    });
  }
}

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
      "waits for no register and has room in its unit. The `policy` register says which.\n\n"
      "Latency: none; a warp can be granted in successive cycles.\n"
      "Hazards: nothing after the grant can refuse an instruction, so the places in the LSU's "
      "queue and in the SFU are counted here.");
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

  const Signal last =
      m.output("last_granted", m.reg("last_granted", {.width = s.warps, .reset = 0}));
  const Signal launched = m.input("launched", s.warps);
  const Bundle tuning = m.input("tuning", tuning_link(s));
  const TimeSlices slices = time_slices(m, resident, launched, tuning["time_slice"]);
  const Ages ages(m, "elders", launched, slices.promoted);
  const Bundle l1 = m.input("l1", l1_link(s));
  std::optional<Kernels> kernels;
  if (s.slots > 1) kernels.emplace(m, s, ages, resident, at_barrier, launched);
  const Signal unheld = kernels ? ~kernels->held() : ones(s.warps);
  const Selection policy =
      select_policy({.m = m,
                     .s = s,
                     .ages = ages,
                     .tuning = tuning,
                     .resident = resident,
                     .launched = launched,
                     .at_barrier = at_barrier,
                     .ready = kernels ? m.let("unheld_ready", ready & unheld) : ready,
                     .next_is_memory = needs["lsu"],
                     .l1 = l1,
                     .watched = watch(m, s, l1, present & ~independent),
                     .kernels = kernels,
                     .last_granted = last});
  if (s.policies_watch) m.output("own_report", m.delay("own_report", policy.report));
  const Signal by_policy = policy.allowed ? *policy.allowed | slices.favoured : ones(s.warps);
  const Signal allowed = m.output("warps_allowed", kernels ? by_policy & unheld : by_policy);
  m.output("warps_admitted", policy.admitted.value_or(ones(s.warps)));
  const Signal candidates = m.let("candidates", ready & allowed);
  Signal finalists = candidates;
  if (policy.preferred) {
    const Signal preferred = m.let("preferred", candidates & (*policy.preferred | slices.favoured));
    finalists = m.let("finalists", mux(any(preferred), preferred, candidates));
  }

  const Signal issues = m.output("grant_valid", collector_ready & any(candidates));
  const Signal stays = m.let("stays", policy.greedy & any(candidates & last));
  const Signal choice = mux(policy.by_age, ages.oldest("oldest", finalists),
                            first_after(m, "following", finalists, last));
  const Signal grant = m.output("grant", only_if(collector_ready, mux(stays, last, choice)));
  m.when(issues, [&] { last.next(grant); });
  m.output("passed_over", m.delay("passed_over", candidates & ~grant));
  lsu.spend(any(grant & needs["lsu"]));
  sfu.spend(any(grant & needs["sfu"]));

  const Signal unhindered = m.let("unhindered", independent & allowed);
  const Bundle sets = needs.with({{"grant", grant},
                                  {"candidates", candidates},
                                  {"unhindered", unhindered},
                                  {"independent", independent},
                                  {"present", present},
                                  {"resident", resident},
                                  {"at_barrier", at_barrier}});
  if (kernels) kernels->follow(independent & by_policy, grant);
  if (s.shared) {
    charge_kernels(m, s, kernels, issues, sets);
  } else {
    charge_slot(m, causes_among(issues, sets));
  }
}

}  // namespace heddle::gen
