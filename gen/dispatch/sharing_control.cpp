#include "gen/dispatch/units.h"
#include "gen/policies/ages.h"

namespace heddle::gen {
namespace {

// Kernels keep their share for a while after their end, since a program's next one soon follows,
// and groups that have taken its room cannot be made to leave.
Signal lingering_kernels(Module& m, const Shape& s, const Signal& claiming,
                         const std::vector<Signal>& queues) {
  constexpr int grace_bits = 12;
  const Signal ended = m.let("ended", m.input("kernels_ending", s.slots) & claiming);
  const Signal admitted = m.wire("admit_slots", s.slots);
  const Signal queue = m.input("admit_packet_queue", s.queue_bits);
  const Signal lingering = m.reg("lingering", {.width = s.slots, .reset = 0});
  const Signal age = m.reg("lingered", {.width = grace_bits, .reset = 0});
  m.when(any(lingering | ended), [&] {
    const Signal succeeded =
        m.let("succeeded", only_if(any(admitted), admitted | gather(s.slots, [&](int k) {
                                                    return queues[static_cast<size_t>(k)] == queue;
                                                  })));
    m.comment("A kernel that ends alone leaves nobody to wait for.");
    lingering.next(
        only_if(any(claiming & ~ended), (only_if(~all(age), lingering) | ended) & ~succeeded));
    age.next(only_if(none(ended), age + 1));
  });
  return lingering;
}

struct FairShares {
  Signal groups;  // For each slot.
  Signal done;
};

// Dominant-resource fairness: the kernel with the smallest share gets another group, until none
// fits or each has reached its cap.
FairShares fill_fairly(Module& m, const Shape& s, const Signal& restart, const Signal& among,
                       const Signal& caps) {
  const int bits = count_bits(s.target.groups);
  std::vector<Bundle> needs;
  needs.reserve(static_cast<size_t>(s.slots));
  for (int k = 0; k < s.slots; ++k)
    needs.push_back(m.input(slot_prefix(k) + "needs", needs_layout(s)));
  const Signal groups = m.reg("fair_groups", {.width = s.slots * bits, .reset = 0});
  const Signal shares = m.reg("fair_shares", {s.slots * share_bits});
  const Signal open = m.reg("still_open", {.width = s.slots, .reset = 0});
  const Signal has_chosen = m.reg("has_chosen", {.reset = 0});
  const Signal chosen = m.reg("chosen", {s.slot_bits});
  Layout amounts{{"places", bits}};
  for (const Resource& resource : resources(s)) amounts.push_back({resource.name, resource.bits()});
  const Bundle left = m.regs("left", amounts);
  const auto share = [&](int k) { return shares.part(k, share_bits); };

  m.when(restart,
         [&] {
           groups.next(0);
           shares.next(0);
           open.next(among);
           has_chosen.next(0);
           left["places"].next(s.target.groups);
           for (const Resource& resource : resources(s))
             left[resource.name].next(resource.capacity);
         })
      .else_when(has_chosen,
                 [&] {
                   const auto need = [&](const std::string& name) {
                     return m.let("needed_" + name, choose(chosen, s.slots, [&](int k) {
                                    return needs[static_cast<size_t>(k)][name];
                                  }));
                   };
                   const Signal count = m.let("count", part_of(groups, s.slots, chosen));
                   const Signal cap = m.let("cap", part_of(caps, s.slots, chosen));
                   Signal fits = any(left["places"]) & (none(cap) | (count < cap));
                   Bundle rest{{"places", left["places"] - 1}};
                   for (const Resource& resource : resources(s)) {
                     const Signal wanted = need(resource.name);
                     fits = fits & (wanted <= left[resource.name]);
                     rest.set(resource.name, left[resource.name] - wanted);
                   }
                   m.when(fits, [&] {
                      left.next(rest);
                      set_part(m, groups, s.slots, chosen, m.let("more", count + 1));
                      set_part(
                          m, shares, s.slots, chosen,
                          m.let("larger_share", part_of(shares, s.slots, chosen) + need("share")));
                    }).otherwise([&] { open.next(open & ~one_hot(chosen, s.slots)); });
                   has_chosen.next(0);
                 })
      .else_when(any(open), [&] {
        const Signal least = m.let(
            "least", open & gather(s.slots, [&](int k) {
                       return ~any_of(s.slots, [&](int other) {
                         return other == k ? zeros(1) : open[other] & (share(other) < share(k));
                       });
                     }));
        chosen.next(index_of(m.let("first_least", lowest(least))));
        has_chosen.next(1);
      });
  return {groups, m.let("filled", none(open) & ~restart)};
}

// For each core, the kernel that owns it. The oldest kernels divide the cores evenly.
std::vector<Signal> divide_cores(Module& m, const Shape& s, const Ages& ages,
                                 const Signal& claiming) {
  Signal owners = claiming;
  if (s.cores < s.slots) {
    owners = zeros(s.slots);
    for (int i = 0; i < s.cores; ++i)
      owners = m.let({"owners", i + 1},
                     owners | ages.oldest({"elder", i}, m.let({"younger", i}, claiming & ~owners)));
  }
  const int most = std::min(s.cores, s.slots);
  std::vector<Signal> ranked;
  Signal rest = owners;
  for (int rank = 0; rank < most; ++rank) {
    ranked.push_back(m.let({"ranked", rank}, lowest(rest)));
    rest = m.let({"after_rank", rank}, rest & ~ranked.back());
  }
  const Signal count = m.let("owner_count", count_ones(owners));
  std::vector<Signal> by_core;
  by_core.reserve(static_cast<size_t>(s.cores));
  for (int c = 0; c < s.cores; ++c) {
    by_core.push_back(any_of(most, [&](int n) {
      return only_if(count == n + 1, ranked[static_cast<size_t>(c * (n + 1) / s.cores)]);
    }));
  }
  return by_core;
}

}  // namespace

void sharing_control(Module& m, const Shape& s) {
  m.describe(
      "Sharing control: says which kernels may place work-groups on each core, and how many. With "
      "leftover, it is the oldest kernel that has groups left; with spatial, the core's owner. "
      "With "
      "smk and warped_slicer, every kernel gets a fair share of each core, up to its queue's cap, "
      "unless that leaves one without a group: then the cores are divided instead.\n\n"
      "Latency: after a kernel begins or ends, two cycles for each group that a core holds.\n"
      "Hazards: no group is placed meanwhile. None is ever preempted, so a new share is reached "
      "only as groups end.");
  const int bits = count_bits(s.target.groups);
  const Signal sharing = m.input("sharing", 2);
  const Signal claiming = m.input("kernels_claiming", s.slots);
  const Signal with_groups = m.input("kernels_has_groups", s.slots);
  const Ages ages(m, "elders", m.input("admit_slots", s.slots), zeros(s.slots));
  std::vector<Signal> queues;
  queues.reserve(static_cast<size_t>(s.slots));
  for (int k = 0; k < s.slots; ++k)
    queues.push_back(m.input(slot_prefix(k) + "packet_queue", s.queue_bits));
  const Signal counted = m.let("counted", claiming | lingering_kernels(m, s, claiming, queues));
  const Signal restart = m.let("restart", kernel_joins(m, s) | m.input("settings_changed") |
                                              (counted != m.delay("was_counted", counted)) |
                                              (claiming != m.delay("was_claiming", claiming)));

  const auto by_slot = [&](const std::string& name, const std::string& setting, int width) {
    const Signal given = m.input("setting_" + setting, s.queues * width);
    Signal parts = m.reg(name, {.width = s.slots * width, .reset = 0});
    m.when(restart, [&] {
      parts.next(gather(s.slots, [&](int k) {
        return part_of(given, s.queues, queues[static_cast<size_t>(k)]);
      }));
    });
    return parts;
  };
  m.comment("Each slot's copy of its queue's settings.");
  for (const auto& [name, width] : {std::pair<std::string, int>{"issue", issue_quota_bits},
                                    {"memory", memory_limit_bits},
                                    {"bandwidth", bandwidth_bits}}) {
    m.output("quota_" + name, by_slot("quota_" + name, name, width));
  }
  const FairShares fair = fill_fairly(m, s, restart, counted, by_slot("caps", "groups", bits));

  const Signal limits =
      m.output("share_limits", m.reg("share_limits", {.width = s.slots * bits, .reset = 0}));
  const Signal granted =
      m.output("groups_granted", m.reg("groups_granted", {.width = s.slots * bits, .reset = 0}));
  std::vector<Signal> permitted;
  for (int c = 0; c < s.cores; ++c) {
    const std::string name = s.config.core_prefix(c) + "permitted";
    permitted.push_back(m.output(name, m.reg(name, {.width = s.slots, .reset = 0})));
  }
  const auto permit_all = [&](const Signal& slots) {
    for (const Signal& set : permitted) set.next(slots);
  };
  const Signal unlimited = repeat(constant(bits, s.target.groups), s.slots);
  const Signal someone_lacks =
      any(claiming & gather(s.slots, [&](int k) { return none(fair.groups.part(k, bits)); }));
  m.when(~fair.done | none(with_groups), [&] { permit_all(zeros(s.slots)); })
      .else_when(sharing == Sharing::leftover,
                 [&] {
                   permit_all(ages.oldest("first_in_line", with_groups));
                   for (const Signal& each : {limits, granted}) each.next(unlimited);
                 })
      .else_when((sharing == Sharing::spatial) | someone_lacks,
                 [&] {
                   const std::vector<Signal> owners = divide_cores(m, s, ages, claiming);
                   for (size_t c = 0; c < owners.size(); ++c) permitted[c].next(owners[c]);
                   limits.next(unlimited);
                   granted.next(0);
                 })
      .otherwise([&] {
        permit_all(claiming);
        for (const Signal& each : {limits, granted}) each.next(fair.groups);
      });
}

}  // namespace heddle::gen
