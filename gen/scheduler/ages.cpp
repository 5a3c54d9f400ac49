#include "gen/scheduler/ages.h"

namespace heddle::gen {

Ages::Ages(Module& m, const Signal& launched) : m_(m) {
  // Of any two resident warps, one was launched after the other, so this needs no reset.
  m.comment("elders_W: which of the warps numbered below W were launched before it.");
  for (int w = 0; w < launched.width(); ++w) elders_.push_back(m.reg({"elders", w}, {.width = w}));
  m.when(any(launched), [&] {
    for (int w = 1; w < launched.width(); ++w) {
      const Signal& elders = elders_[static_cast<size_t>(w)];
      elders.next(mux(launched[w], ones(w), elders & ~launched.slice(0, w)));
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
