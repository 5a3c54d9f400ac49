#include "gen/policies/ages.h"

namespace heddle::gen {

Ages::Ages(Module& m, const std::string& name, const Signal& launched, const Signal& promoted)
    : m_(m) {
  // Of any two resident warps, one was launched after the other, so this needs no reset.
  m.comment(name + "_W: which of the warps numbered below W are older than it.");
  for (int w = 0; w < launched.width(); ++w) elders_.push_back(m.reg({name, w}, {.width = w}));
  const Signal launches = m.let(name + "_launches", any(launched));
  const Signal moved = m.let(name + "_moved", mux(launches, launched, promoted));
  m.when(any(moved), [&] {
    for (int w = 1; w < launched.width(); ++w) {
      const Signal& elders = elders_[static_cast<size_t>(w)];
      const Signal lower = moved.slice(0, w);
      elders.next(
          mux(moved[w], repeat(launches, w), mux(launches, elders & ~lower, elders | lower)));
    }
  });
}

Signal Ages::oldest(const Name& name, const Signal& warps) const {
  const int count = warps.width();
  const auto elders = [&](int w) { return elders_[static_cast<size_t>(w)]; };
  const Signal behind_lower =
      m_.let(name.dot("behind_lower"),
             gather(count, [&](int w) { return any(warps.slice(0, w) & elders(w)); }));
  const Signal behind_higher =
      m_.let(name.dot("behind_higher"),
             any_of(count, [&](int w) { return only_if(warps[w], ~elders(w)).resize(count); }));
  return m_.let(name, warps & ~behind_lower & ~behind_higher);
}

}  // namespace heddle::gen
