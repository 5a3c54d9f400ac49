#include "gen/dispatch/grid_walk.h"

namespace heddle::gen {

GridWalk::GridWalk(Module& m, Bundle dispatch, Bundle group)
    : m_(m), dispatch_(std::move(dispatch)), group_(std::move(group)) {
  m.comment("Whether the group is the last of its row, its plane, and the grid's depth.");
  at_end_ = m.regs("at_end", {{"x", 1}, {"y", 1}, {"z", 1}});
  m.comment("How far the grid reaches from the group's origin.");
  left_ = m.regs("left", {{"x", word_bits}, {"y", word_bits}, {"z", word_bits}});
}

void GridWalk::rewind() const {
  for (const std::string& dimension : dimensions) rewind(dimension);
}

void GridWalk::rewind(const std::string& dimension) const {
  group_["id_" + dimension].next(0);
  group_["origin_" + dimension].next(0);
  left_[dimension].next(dispatch_["grid_" + dimension]);
}

void GridWalk::cut() const {
  for (const std::string& dimension : dimensions) {
    const Signal whole = dispatch_["size_" + dimension];
    const Signal rest = left_[dimension].slice(0, whole.width());
    const Signal ends =
        m_.let("ends_" + dimension, none(left_[dimension].from(whole.width())) & (rest <= whole));
    at_end_[dimension].next(ends);
    group_["size_" + dimension].next(mux(ends, rest, whole));
  }
}

void GridWalk::step() const {
  step("x");
  m_.when(at_end_["x"], [&] { step("y"); });
  m_.when(at_end_["x"] & at_end_["y"], [&] { step("z"); });
}

void GridWalk::step(const std::string& dimension) const {
  const Signal size = dispatch_["size_" + dimension].resize(word_bits);
  m_.when(at_end_[dimension], [&] { rewind(dimension); }).otherwise([&] {
    group_["id_" + dimension].next(group_["id_" + dimension] + 1);
    group_["origin_" + dimension].next(group_["origin_" + dimension] + size);
    left_[dimension].next(left_[dimension] - size);
  });
}

}  // namespace heddle::gen
