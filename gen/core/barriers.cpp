#include "gen/core/units.h"

namespace heddle::gen {

void barriers(Module& m, const Shape& s) {
  m.describe(
      "Work-groups and their barriers: keeps the set of warps of each resident group. A barrier "
      "opens when each of them has arrived or ended, and the group's place is free when all have "
      "ended.\n\n"
      "Latency: one cycle.\n"
      "Hazards: neither happens before the dispatcher has started the group's last warp.");
  const Bundle start = m.input("start", start_link(s));

  const auto of_partitions = [&](const std::string& name) {
    return m.let(name, gather(s.partitions,
                              [&](int k) { return m.input(partition_prefix(k) + name, s.warps); }));
  };
  m.comment("These sets of warps run partition by partition.");
  const Signal resident = of_partitions("resident");
  const Signal at_barrier = of_partitions("at_barrier");
  const Signal launched = of_partitions("launched");

  m.output("warps_resident", gather(s.core_warps, [&](int warp) {
             return resident[warp % s.partitions * s.warps + warp / s.partitions];
           }));

  const int groups = s.target.groups;
  const Signal occupied =
      m.output("groups_occupied", m.reg("groups_occupied", {.width = groups, .reset = 0}));
  const Signal complete = m.reg("complete", {.width = groups, .reset = 0});
  const Signal released = m.reg("released", {.width = s.core_warps, .reset = 0});
  std::vector<Signal> members;
  members.reserve(static_cast<size_t>(groups));
  for (int g = 0; g < groups; ++g)
    members.push_back(m.reg({"members", g}, {.width = s.core_warps, .reset = 0}));
  const auto warps_of = [&](int g) { return members[static_cast<size_t>(g)]; };

  const Signal& starts = start["valid"];
  const Signal was_resident = m.delay("was_resident", resident);
  m.when(starts | (resident != was_resident), [&] {
    const Signal joined = m.let("joined", only_if(starts, one_hot(start["group"], groups)));
    const Signal ended = m.let(
        "ended", complete & gather(groups, [&](int g) { return none(warps_of(g) & resident); }));
    occupied.next((occupied | joined) & ~ended);
    complete.next((complete | only_if(start["ends_group"], joined)) & ~ended);
    for (int g = 0; g < groups; ++g) {
      warps_of(g).next((warps_of(g) & resident) | only_if(joined[g], launched));
    }
  });

  m.when(any(at_barrier), [&] {
     const Signal running = m.let("running", resident & ~at_barrier);
     released.next(at_barrier & any_of(groups, [&](int g) {
                     return m.let({"opened", g},
                                  only_if(complete[g] & none(warps_of(g) & running), warps_of(g)));
                   }));
   }).otherwise([&] { released.next(0); });
  for (int k = 0; k < s.partitions; ++k) {
    m.output(partition_prefix(k) + "barrier_released", released.part(k, s.warps));
  }
}

}  // namespace heddle::gen
