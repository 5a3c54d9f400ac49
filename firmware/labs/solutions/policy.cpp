#include <heddle/plugin.h>

using namespace heddle::gen;

// Greedy-then-oldest, with a limit only for a kernel that has shown a load of several lines.
static Policy mine(const PolicyInputs& in) {
  Module& m = in.m;
  const Signal reads = in.l1["hit"] | in.l1["miss"] | in.l1["merge"];
  const Signal scattered = m.reg("mine_scattered", {.reset = 0});
  m.when(reads & ~in.l1["first"], [&] { scattered.next(1); });

  const Signal oldest = admit_oldest(in, "mine", in.tuning["warp_limit"]);
  return {.order = Order::oldest_first,
          .greedy = true,
          .allowed = mux(scattered, oldest, ones(in.s.warps))};
}

HEDDLE_PLUGIN(plugin) { plugin.policy({.name = "mine", .build = mine}); }
