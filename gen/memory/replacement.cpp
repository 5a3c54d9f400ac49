// The built-in values of l1.replacement.
#include "gen/memory/l1_policies.h"

namespace heddle::gen {
namespace {

// An order has a bit for each pair of ways, set if the lower way was used more recently.
int pair_bit(int lower, int higher) { return higher * (higher - 1) / 2 + lower; }

Signal least_recent(const Signal& order, int ways) {
  return gather(ways, [&](int way) {
    Signal oldest = ones(1);
    for (int other = 0; other < ways; ++other) {
      if (other != way)
        oldest =
            oldest & (other < way ? order[pair_bit(other, way)] : ~order[pair_bit(way, other)]);
    }
    return oldest;
  });
}

Signal after_use(const Signal& order, const Signal& used) {
  std::vector<Signal> bits;
  for (int higher = 1; higher < used.width(); ++higher) {
    for (int lower = 0; lower < higher; ++lower) {
      bits.insert(bits.begin(), used[lower] | (order[pair_bit(lower, higher)] & ~used[higher]));
    }
  }
  return concat(bits);
}

// A way that moves on, or not, as a linear-feedback shift register says.
Signal random_way(const ReplacementInputs& in) {
  Module& m = in.m;
  const int ways = in.s.ways;
  const Signal noise = m.reg("noise", {.width = 15, .reset = 1});
  noise.next(concat({noise.slice(0, 14), noise[14] ^ noise[13]}));
  Signal way = m.reg("victim", {.width = ways, .reset = 1});
  m.when(noise[0], [&] { way.next(concat({way.slice(0, ways - 1), way[ways - 1]})); });
  return way;
}

// The way that was filled or `touched` longest ago.
Signal oldest_way(const ReplacementInputs& in, const Signal& touched) {
  Module& m = in.m;
  const int ways = in.s.ways;
  const Signal stored =
      m.ram("orders", {.width = ways * (ways - 1) / 2, .depth = in.s.sets})[in.set];
  const Signal order = m.let("order", stored);
  // Where stores evict, free ways are common enough to be worth taking first.
  const Signal drops = in.s.config.l1.on_write == "evict" ? in.drops : zeros(1);
  m.comment("A pass that misses uses no way, and writes the order back as it was.");
  m.when(in.empties | in.fills | touched | drops, [&] {
    stored.next(
        only_if(~in.empties, mux(drops, ~after_use(~order, in.way), after_use(order, in.way))));
  });
  return m.let("victim", least_recent(order, ways));
}

}  // namespace

void declare_replacements(Plugin& plugin) {
  using In = const ReplacementInputs&;
  plugin.replacement({.name = "lru", .build = [](In in) { return oldest_way(in, in.touches); }});
  plugin.replacement({.name = "fifo", .build = [](In in) { return oldest_way(in, zeros(1)); }});
  plugin.replacement({.name = "random", .build = random_way});
}

}  // namespace heddle::gen
