#include "gen/policies/throttle.h"

namespace heddle::gen {

Signal admit(const PolicyInputs& in, const std::string& name, const Signal& budget,
             const std::function<Admission(const Signal& left)>& take) {
  Module& m = in.m;
  const int warps = in.s.warps;
  m.comment(name + " ranks the warps over several cycles, then admits those that it has ranked.");
  const Signal ranked = m.reg(name + "_ranked", {.width = warps, .reset = 0});
  const Signal spent = m.reg(name + "_spent", {.width = budget.width() + 1, .reset = 0});
  const Signal admitted = m.reg(name + "_admitted", {.width = warps, .reset = 0});
  const Signal left = m.let(name + "_unranked", in.resident & ~in.at_barrier & ~ranked);
  const Signal is_full =
      m.let(name + "_is_full", any(ranked) & (spent >= budget.resize(spent.width())));
  m.when(none(left) | is_full, [&] {
     // With room to spare, a warp that starts or leaves a barrier need not wait for the next round.
     admitted.next(mux(is_full, ranked, ones(warps)));
     ranked.next(0);
     spent.next(0);
   }).otherwise([&] {
    const Admission next = take(left);
    ranked.next(ranked | next.warps);
    spent.next(spent + next.cost.resize(spent.width()));
  });
  return admitted;
}

Signal admit_oldest(const PolicyInputs& in, const std::string& name, const Signal& count) {
  return admit(in, name, count, [&](const Signal& left) {
    return Admission{in.ages.oldest(name + "_oldest", left), ones(1)};
  });
}

Signal core_limit(const PolicyInputs& in, const std::string& name) {
  // A raise may overshoot.
  return in.m.reg(name + "_limit",
                  {.width = count_bits(in.s.core_warps) + 1, .reset = in.s.core_warps});
}

SharedLimit share_limit(const PolicyInputs& in, const std::string& name, const Signal& limit) {
  Module& m = in.m;
  const Shape& s = in.s;
  const auto warps_of = [&](int k) {
    return in.watched.reports[static_cast<size_t>(k)].resize(count_bits(s.warps));
  };
  const Signal id = in.watched.scheduler_id;
  const Signal own = m.let(name + "_own_warps", choose(id, s.partitions, warps_of));
  m.comment("What does not divide evenly goes to the schedulers that have the most warps left.");
  const Signal fuller = m.let(name + "_fuller", gather(s.partitions, [&](int k) {
                                const Signal goes_first = k + 1 < s.partitions ? id > k : zeros(1);
                                return (warps_of(k) > own) | ((warps_of(k) == own) & goes_first);
                              }));
  const Signal place = count_ones(fuller);
  const Signal gets_more = place < limit.slice(0, s.partition_bits).resize(place.width());
  const Signal share = m.delay(name + "_share", limit.from(s.partition_bits).resize(limit.width()) +
                                                    gets_more.resize(limit.width()));
  Signal resident = zeros(limit.width());
  for (int k = 0; k < s.partitions; ++k) resident = resident + warps_of(k).resize(limit.width());

  const Signal count = m.reg(name + "_warps", {.width = count_bits(s.warps), .reset = 0});
  const Signal running = m.let(name + "_running_warps", in.resident & ~in.at_barrier);
  m.when(m.delay(name + "_counted", running) != running, [&] { count.next(count_ones(running)); });
  return {.admitted = admit_oldest(in, name, share),
          .report = count,
          .resident = m.let(name + "_resident", resident),
          .share = share};
}

Signal reported(const PolicyInputs& in, int bit) {
  return any_of(in.s.partitions,
                [&](int k) { return in.watched.reports[static_cast<size_t>(k)][bit]; });
}

Signal divided(const Signal& value, int divisor) {
  return value.from(std::min(index_bits(divisor), value.width())).resize(value.width());
}

Signal minimum(const Signal& a, const Signal& b) { return mux(a < b, a, b); }

Signal fewer_by(const Signal& value, const Signal& part) {
  return value - part - any(value).resize(value.width());
}

Signal every(Module& m, const std::string& name, const Signal& length) {
  const Signal cycle = m.reg(name + "_cycle", {.width = length.width(), .reset = 1});
  Signal ends = m.let(name + "_ends", cycle >= length);
  cycle.next(mux(ends, 1, cycle + 1));
  return ends;
}

Signal tally(Module& m, const std::string& name, int width, const Signal& event,
             const Signal& restart) {
  Signal count = m.reg(name, {.width = width, .reset = 0});
  count.next(only_if(~restart, count) + event.resize(width));
  return count;
}

}  // namespace heddle::gen
