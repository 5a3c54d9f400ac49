#include "gen/memory/replacement.h"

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
Signal random_way(Module& m, int ways) {
  const Signal noise = m.reg("noise", {.width = 15, .reset = 1});
  noise.next(concat({noise.slice(0, 14), noise[14] ^ noise[13]}));
  Signal way = m.reg("victim", {.width = ways, .reset = 1});
  m.when(noise[0], [&] { way.next(concat({way.slice(0, ways - 1), way[ways - 1]})); });
  return way;
}

}  // namespace

Replacement::Replacement(Module& m, const Shape& s, const Signal& set) : m_(m), l1_(s.config.l1) {
  if (l1_.replacement == "random") {
    victim_ = random_way(m, s.ways);
    return;
  }
  stored_ = m.ram("orders", {.width = s.ways * (s.ways - 1) / 2, .depth = s.sets})[set];
  order_ = m.let("order", stored_);
  victim_ = m.let("victim", least_recent(order_, s.ways));
}

void Replacement::update(const Signal& way, const Events& events) const {
  if (l1_.replacement == "random") return;
  const Signal touches = l1_.replacement == "lru" ? events.touches : zeros(1);
  // Where stores evict, free ways are common enough to be worth taking first.
  const Signal drops = l1_.on_write == "evict" ? events.drops : zeros(1);
  m_.comment("A pass that misses uses no way, and writes the order back as it was.");
  m_.when(events.empties | events.fills | touches | drops, [&] {
    stored_.next(
        only_if(~events.empties, mux(drops, ~after_use(~order_, way), after_use(order_, way))));
  });
}

}  // namespace heddle::gen
