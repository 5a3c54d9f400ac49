// The start of lab 6.
#include <heddle/plugin.h>

using namespace heddle::gen;

// Greedy-then-oldest, with every warp allowed to issue.
static Policy mine(const PolicyInputs& in) {
  const Signal allowed = ones(in.s.warps);
  return {.order = Order::oldest_first, .greedy = true, .allowed = allowed};
}

HEDDLE_PLUGIN(plugin) { plugin.policy({.name = "mine", .build = mine}); }
