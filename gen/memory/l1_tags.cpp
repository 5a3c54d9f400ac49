#include "gen/memory/units.h"

namespace heddle::gen {
namespace {

// True LRU: a bit for each pair of ways, set if the lower way was used more recently.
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

}  // namespace

void l1_tags(Module& m, const Shape& s) {
  m.describe(
      "L1 tags, with true LRU replacement. A line takes its way when it arrives, not when it is "
      "missed, so misses never wait for a way. Reset and acquire fences empty the cache, a set a "
      "cycle.\n\n"
      "Latency: the tags are read as a pass enters access control, and compared while it is "
      "there.\n"
      "Hazards: after a write or a miss they are read again, and `tags_current` is low for that "
      "cycle.");
  const Bundle pass = m.input(
      "pass", Layout{{"valid", 1}, {"line", s.line_bits}, {"set", s.set_bits}, {"enters", 1}});
  const Signal entering_set = m.input("entering_set", s.set_bits);
  const Bundle fill = m.input(
      "fill", Layout{{"waits", 1}, {"starts", 1}, {"line", s.line_bits}, {"set", s.set_bits}});
  const Bundle asked = m.input("tags", Layout{{"touch", 1}, {"drop", 1}, {"empty", 1}});

  const Signal emptying = m.output("tags_emptying", m.reg("tags_emptying", {.reset = 1}));
  const Signal cursor = m.reg("cursor", {.width = s.set_bits, .reset = 0});
  m.when(emptying, [&] {
     cursor.next(next_around(cursor, s.sets));
     emptying.next(cursor != s.sets - 1);
   }).else_when(asked["empty"], [&] { emptying.next(1); });

  const Signal stale = m.output(
      "tags_stale",
      m.delay("tags_stale", emptying | fill["starts"] | asked["drop"] | m.input("pass_misses")));
  m.output("tags_current", ~stale & ~emptying);
  const Signal read_set = m.let("read_set", mux(stale & pass["valid"], pass["set"], entering_set));
  const Signal set =
      m.let("set", mux(emptying, cursor, mux(fill["waits"], fill["set"], pass["set"])));

  const int order_bits = s.ways * (s.ways - 1) / 2;
  const Ram orders = m.ram("orders", {.width = order_bits, .depth = s.sets});
  const Signal order = m.let("order", orders[set]);
  const Signal victim = m.let("victim", least_recent(order, s.ways));

  const Signal hits = m.wire("hits", s.ways);
  const Layout entry{{"valid", 1}, {"tag", s.line_bits - s.set_bits}};
  hits.drive(gather(s.ways, [&](int way) {
    const Table tags(m, {"way", way}, entry, s.sets, false);
    m.when(emptying | (fill["starts"] & victim[way]) | (asked["drop"] & hits[way]), [&] {
      tags.write(set, {{"valid", fill["starts"]}, {"tag", fill["line"].from(s.set_bits)}});
    });
    const Bundle found = tags.read_next({"entry", way}, pass["enters"] | stale, read_set);
    return found["valid"] & (found["tag"] == pass["line"].from(s.set_bits));
  }));
  const Signal way = m.let("way", mux(fill["waits"], victim, hits));
  m.comment("A pass that misses uses no way, and writes the order back as it was.");
  m.when(emptying | fill["starts"] | asked["touch"],
         [&] { orders[set].next(only_if(~emptying, after_use(order, way))); });
  m.output("tags_hit", any(hits));
  m.output("tags_way", index_of(way));
}

}  // namespace heddle::gen
