// A scheduling policy with a parameter, a counter and a cycle model:
//
//   heddle exec --plugin few_missers.cpp --set scheduler.policy=few_missers -- ./program
#include <heddle/plugin.h>

using namespace heddle;
using namespace heddle::gen;

// Greedy-then-oldest, but no warp may load while too many of them wait for a miss.
static Policy few_missers(const PolicyInputs& in) {
  const Signal limit = in.tuning["few_missers_limit"];
  const Signal waiting = count_ones(in.watched.awaits_memory).resize(limit.width());

  // A register keeps the count off the scheduler's critical path.
  const Signal crowded = in.m.reg("few_missers_crowded", {.reset = 0});
  crowded.next(waiting >= limit);
  count(in.m, "crowded_cycles", crowded);

  return {.order = Order::oldest_first,
          .greedy = true,
          .allowed = ~only_if(crowded, in.watched.next_is_load),
          .admitted = ~only_if(crowded, ones(in.s.warps))};
}

// The same in plain C++. With it, the checkers predict every grant.
class FewMissersModel final : public timing::PolicyModel {
 public:
  timing::Decision step(const timing::View& view) override {
    const bool was_crowded = crowded_;
    crowded_ = std::popcount(view.awaiting_memory()) >= view.parameter("few_missers_limit");
    return {.oldest_first = true,
            .greedy = true,
            .admitted = was_crowded ? 0 : timing::every_warp,
            .exempt = ~view.next.read_l1};
  }

 private:
  bool crowded_ = false;
};

HEDDLE_PLUGIN(plugin) {
  plugin.parameter(
      {.key = "scheduler.few_missers_limit",
       .value = 4,
       .least = 1,
       .most = 64,
       .meaning = "Warps that may wait for a miss before few_missers holds loads back"});
  plugin.policy({.name = "few_missers",
                 .build = few_missers,
                 .counters = {{"crowded_cycles", "Cycles in which a scheduler held loads back"}},
                 .model = make_model<FewMissersModel>});
}
