#include "gen/policies/throttle.h"

namespace heddle::gen {
namespace {

// The warps of the oldest `count` groups.
Signal admit_groups(const PolicyInputs& in, const Signal& count) {
  Module& m = in.m;
  const int groups = in.s.target.groups;
  std::vector<Signal> members;
  members.reserve(static_cast<size_t>(groups));
  for (int g = 0; g < groups; ++g) {
    members.push_back(m.reg({"dyncta_members", g}, {.width = in.s.warps, .reset = 0}));
  }
  const auto warps_of = [&](int g) { return members[static_cast<size_t>(g)]; };
  m.when(any(in.launched), [&] {
    for (int g = 0; g < groups; ++g) {
      warps_of(g).next(mux(in.watched.launched_group == g, warps_of(g) | in.launched,
                           warps_of(g) & ~in.launched));
    }
  });
  return admit(in, "dyncta", count, [&](const Signal& left) {
    const Signal oldest = in.ages.oldest("dyncta_oldest", left);
    return Admission{
        any_of(groups, [&](int g) { return only_if(any(warps_of(g) & oldest), warps_of(g)); }),
        ones(1)};
  });
}

}  // namespace

// DYNCTA (Kayıran and others, 2013): each interval, runs one group more if the core was idle or
// seldom waited for memory, and one fewer if it often did. The youngest groups are paused, not
// kept from starting. A cycle in which the LSU is stalled counts as waiting for memory.
Policy dyncta(const PolicyInputs& in) {
  Module& m = in.m;
  const int groups = in.s.target.groups;
  const Signal limit =
      m.reg("dyncta_limit", {.width = count_bits(groups), .reset = divide_up(groups, 2)});
  const Signal running =
      m.let("dyncta_running", admit_groups(in, limit) & in.resident & ~in.at_barrier);

  const Signal idles = ~reported(in, 0);
  const Signal waits = reported(in, 0) & (~reported(in, 1) | in.l1["stall"]);
  const Signal length = in.tuning["dyncta_interval"];
  const Signal decides = every(m, "dyncta", length);
  const Signal idle = tally(m, "dyncta_idle", length.width(), idles, decides);
  const Signal memory = tally(m, "dyncta_memory", length.width(), waits, decides);
  m.when(decides, [&] {
    m.when((idle >= in.tuning["dyncta_idle"]) | (memory < in.tuning["dyncta_memory_low"]), [&] {
       limit.next(mux(limit == groups, limit, limit + 1));
     }).else_when((memory >= in.tuning["dyncta_memory_high"]) & (limit != 1), [&] {
      limit.next(limit - 1);
    });
  });
  return {.order = Order::round_robin,
          .allowed = running,
          .report = concat({any(running & ~in.watched.awaits_memory), any(running)})};
}

}  // namespace heddle::gen
