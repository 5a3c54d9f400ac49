#pragma once

#include "gen/dispatch/units.h"

namespace heddle::gen {

// The range of one resource that each place holds, and a first-fit search for another.
class Ranges {
 public:
  Ranges(Module& m, const Shape& s, const Resource& resource, Signal need)
      : m_(m),
        resource_(resource),
        need_(std::move(need)),
        wanted_(m.regs(resource.name, {{"low", resource.bits()}, {"high", resource.bits()}})) {
    for (int g = 0; g < s.target.groups; ++g)
      held_.push_back(m.regs({resource.name + "_of", g}, wanted_.layout()));
  }

  [[nodiscard]] const Signal& low() const { return wanted_["low"]; }
  [[nodiscard]] const Signal& high() const { return wanted_["high"]; }

  void begin(const Signal& from_top) const {
    const Signal capacity = constant(resource_.bits(), resource_.capacity);
    wanted_.next(
        {{"low", only_if(from_top, capacity - need_)}, {"high", mux(from_top, capacity, need_)}});
  }

  // Moves past one range that is in the way. Returns whether one was, and whether room ran out.
  [[nodiscard]] std::pair<Signal, Signal> search(const Signal& occupied,
                                                 const Signal& from_top) const {
    const std::string& name = resource_.name;
    const int places = occupied.width();
    const Signal clashes = m_.let(name + "_clashes", occupied & gather(places, [&](int g) {
                                                       return (wanted_["low"] < held(g)["high"]) &
                                                              (held(g)["low"] < wanted_["high"]);
                                                     }));
    const Signal first = m_.let(name + "_first_clash", lowest(clashes));
    const Signal edge =
        m_.let(name + "_edge", any_of(places, [&](int g) {
                 return only_if(first[g], mux(from_top, held(g)["low"], held(g)["high"]));
               }));
    m_.when(any(clashes), [&] {
      wanted_.next({{"low", mux(from_top, edge - need_, edge)},
                    {"high", mux(from_top, edge, edge + need_)}});
    });
    return {any(clashes), any(clashes) & (need_ > mux(from_top, edge, resource_.capacity - edge))};
  }

  void take(const Signal& place) const {
    for (int g = 0; g < place.width(); ++g) m_.when(place[g], [&] { held(g).next(wanted_); });
  }

 private:
  [[nodiscard]] const Bundle& held(int place) const { return held_[static_cast<size_t>(place)]; }

  Module& m_;
  Resource resource_;
  Signal need_;
  Bundle wanted_;
  std::vector<Bundle> held_;
};

}  // namespace heddle::gen
