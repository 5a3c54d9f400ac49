#include "gen/policies/scheduler.h"

#include "gen/policies/selection.h"
#include "gen/policies/time_slices.h"

namespace heddle::gen {
namespace {

// Counts the places in a unit's queue, from issue until the unit frees them. The grant comes late,
// and what is available steers the next one, so this keeps both only half worked out.
class Credits {
 public:
  Credits(Module& m, const Shape& s, const std::string& unit, int places)
      : issued_(m.reg(unit + "_just_issued", {.width = divide_up(s.warps, 2), .reset = 0})),
        exhausted_(m.reg(unit + "_exhausted", {.width = issued_.width(), .reset = 0})),
        available_(m.let(unit + "_available", none(exhausted_))) {
    const Signal left = m.reg(unit + "_credits", {.width = count_bits(places), .reset = places});
    left_ = m.let(unit + "_credits_next", count_step(left, m.input(unit + "_freed"), any(issued_)));
    left.next(left_);
  }

  [[nodiscard]] const Signal& available() const { return available_; }

  void spend(const Signal& grant, const Signal& needing) const {
    const int half = issued_.width();
    const auto folded = [&](const Signal& warps) {
      return warps.slice(0, half) | warps.from(half).resize(half);
    };
    issued_.next(folded(grant & needing));
    exhausted_.next(folded(grant & only_if(none(left_.from(1)), needing)) |
                    none(left_).resize(half));
  }

 private:
  Signal issued_;
  Signal exhausted_;
  Signal available_;
  Signal left_;
};

// The warps whose global load would risk filling the replay queue, behind which all else would
// wait. While that queue is in use, one such load at a time may be on its way there.
Signal loads_without_room(Module& m, const Shape& s, const Signal& for_lsu) {
  const Bundle queue = m.input("replay_queue", Layout{{"in_use", 1}, {"crowded", 1}});
  const Signal loads = m.let("loads", for_lsu & m.input("next_needs_l1_read", s.warps));
  const Signal just_issued = m.delay("load_just_issued", any(m.wire("granted_loads", s.warps)));
  const Signal ahead =
      m.reg("loads_ahead", {.width = count_bits(int64_t{s.warps} * s.entries), .reset = 0});
  ahead.next(count_step(ahead, just_issued, m.input("load_passed")));
  return only_if(queue["crowded"] | (queue["in_use"] & (just_issued | any(ahead))), loads);
}

// For each kernel slot, a bit for each issue_slot counter whose cause holds. The first counts.
void charge_kernels(Module& m, const Shape& s, const std::optional<Kernels>& kernels,
                    const Signal& issues, const Bundle& sets) {
  const Signal running = m.input("kernels_running", s.slots);
  m.comment("What became of the issue slot, as each kernel sees it.");
  for (int k = 0; k < s.slots; ++k) {
    const Signal holds =
        m.reg({"causes", k}, {.width = slot_cause_count, .reset = 1U << (slot_cause_count - 1)});
    m.output({"causes", k}, holds);
    const auto own = [&](const char* set) {
      return kernels ? sets[set] & kernels->warps(k) : sets[set];
    };
    const std::array causes{kernels ? any(own("grant")) : issues,        // issued
                            kernels ? issues : zeros(1),                 // other_kernel
                            any(own("candidates")),                      // collector_full
                            any(own("unhindered") & sets["lsu"]),        // lsu_busy
                            any(own("unhindered") & sets["sfu"]),        // sfu_busy
                            any(own("unhindered")),                      // sp_busy
                            any(own("independent")),                     // throttled
                            any(own("present")),                         // dependency
                            any(own("resident") & ~sets["at_barrier"]),  // ibuffer_empty
                            any(own("resident")),                        // barrier
                            ones(1)};                                    // no_warp
    m.when(running[k], [&] {
      holds.next(
          gather(slot_cause_count, [&](int i) { return causes.at(static_cast<size_t>(i)); }));
    });
  }
}

}  // namespace

void scheduler(Module& m, const Shape& s) {
  m.describe(
      "Warp scheduler: each cycle, grants one of the warps whose next instruction is buffered, "
      "waits for no register and has room in its unit. The `policy` register says which.\n\n"
      "Latency: none; a warp can be granted in successive cycles.\n"
      "Hazards: nothing after the grant can refuse an instruction, so the places in the LSU's "
      "queue, the SFU and the DP unit are counted here.");
  const Signal resident = m.input("resident", s.warps);
  const Signal at_barrier = m.input("at_barrier", s.warps);
  const Signal present = m.input("next_present", s.warps);
  const Signal independent = m.input("next_independent", s.warps);
  const Bundle needs = m.input(
      "next_needs",
      Layout{{"sp", s.warps}, {"sfu", s.warps}, {"lsu", s.warps}, {"dp", s.has_dp ? s.warps : 0}});
  const Signal collector_ready = m.input("collector_ready");
  const Signal sp_yields = m.input("sp_yields");

  const Credits lsu(m, s, "lsu", s.config.lsu.queue);
  const Credits sfu(m, s, "sfu", 1);
  Signal without_room = only_if(~lsu.available(), needs["lsu"]) |
                        only_if(~sfu.available(), needs["sfu"]) | only_if(sp_yields, needs["sp"]);
  std::optional<Credits> dp;
  if (s.has_dp) {
    dp.emplace(m, s, "dp", dp_places);
    without_room = without_room | only_if(~dp->available(), needs["dp"]);
  }
  if (s.has_replay_queue) without_room = without_room | loads_without_room(m, s, needs["lsu"]);
  const Signal ready = m.output("warps_ready", independent & ~without_room);

  const Signal last =
      m.output("last_granted", m.reg("last_granted", {.width = s.warps, .reset = 0}));
  const Signal launched = m.input("launched", s.warps);
  const Bundle tuning = m.input("tuning", tuning_link(s));
  const Signal pauses = s.policies_watch ? m.wire("slices_pause") : zeros(1);
  const TimeSlices slices = time_slices(m, resident, launched, tuning["time_slice"], pauses);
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
  if (s.policies_watch) {
    m.output("own_report", m.delay("own_report", policy.report));
    pauses.drive(policy.pauses_slices);
  }
  const Signal by_policy = policy.allowed ? *policy.allowed | slices.favoured : ones(s.warps);
  const Signal allowed = m.output("warps_allowed", kernels ? by_policy & unheld : by_policy);
  const Signal admitted = m.output("warps_admitted", policy.admitted.value_or(ones(s.warps)));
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
  m.require("grants_one_warp", (grant & (grant - 1)) == 0);
  m.when(issues, [&] { last.next(grant); });
  m.output("passed_over", m.delay("passed_over", candidates & ~grant));
  lsu.spend(grant, needs["lsu"]);
  if (s.has_replay_queue) m.wire("granted_loads", s.warps).drive(grant & m.wire("loads", s.warps));
  sfu.spend(grant, needs["sfu"]);
  if (dp) dp->spend(grant, needs["dp"]);

  const Signal unhindered = m.let("unhindered", independent & allowed);
  const Bundle sets = needs.with({{"grant", grant},
                                  {"candidates", candidates},
                                  {"unhindered", unhindered},
                                  {"independent", independent},
                                  {"present", present},
                                  {"resident", resident},
                                  {"at_barrier", at_barrier}});
  if (kernels) kernels->follow(independent & admitted, grant);
  charge_kernels(m, s, kernels, issues, sets);
}

}  // namespace heddle::gen
