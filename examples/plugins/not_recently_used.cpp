// A replacement policy for the L1, with a counter and a cycle model:
//
//   heddle exec --plugin not_recently_used.cpp --set l1.replacement=nru -- ./program
//
// Each way has a bit that a use sets, and a line takes the first way whose bit is clear. When a use
// would set the last of them, the others are cleared. That costs a bit a way, where lru needs one
// for each pair of ways.
#include <heddle/plugin.h>

using namespace heddle;
using namespace heddle::gen;

static Signal nru(const ReplacementInputs& in) {
  Module& m = in.m;
  const Signal stored = m.ram("nru_bits", {.width = in.s.ways, .depth = in.s.sets})[in.set];
  const Signal used = m.let("nru_used", stored);
  const Signal starts_over = m.let("nru_starts_over", any(in.way) & all(used | in.way));
  const Signal is_use = m.let("nru_is_use", in.fills | in.touches);
  m.when(in.empties, [&] { stored.next(0); }).else_when(is_use, [&] {
    stored.next(mux(starts_over, in.way, used | in.way));
  });
  count(m, "nru_rounds", is_use & starts_over);
  return lowest(m.let("nru_unused", ~used));
}

class NruModel final : public timing::ReplacementModel {
 public:
  explicit NruModel(const Config& config) : ways_(config.l1.ways) {}

  void empty() override { used_.clear(); }
  size_t fill(size_t set) override {
    const auto way = static_cast<size_t>(std::min(std::countr_one(used_[set]), ways_ - 1));
    touch(set, way);
    return way;
  }
  void touch(size_t set, size_t way) override {
    used_[set] |= 1U << way;
    if (std::popcount(used_[set]) == ways_) used_[set] = 1U << way;
  }

 private:
  int ways_;
  std::map<size_t, unsigned> used_;
};

HEDDLE_PLUGIN(plugin) {
  plugin.replacement({.name = "nru",
                      .build = nru,
                      .counters = {{"nru_rounds", "Times that a set's bits started over"}},
                      .model = make_model<NruModel>});
}
