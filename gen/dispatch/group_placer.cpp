#include "gen/dispatch/units.h"

namespace heddle::gen {
namespace {

enum class Placing : uint8_t { pick, begin, search, ask, start };
constexpr int placing_bits = 3;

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

}  // namespace

void group_placer(Module& m, const Shape& s) {
  m.describe(
      "Group placer: picks a kernel that may place a work-group on this core, finds the group a "
      "place and a range each of warps, register rows and group memory, and asks the kernel's slot "
      "for it. Odd slots search from the top, so that two kernels do not fragment each other's "
      "room.\n\n"
      "Latency: four cycles for each group and one for each range that is in the way, beside its "
      "warps' starts.\n"
      "Hazards: a range is free only when the whole group has ended. While a kernel with no group "
      "here lacks room, no other places one.");
  const int places = s.target.groups;
  const int bits = count_bits(places);
  const Signal core = m.input("core_id", s.core_bits);
  const Signal occupied = m.input("groups_occupied", places);
  const Signal limits = m.input("share_limits", s.slots * bits);
  const Signal offering = m.input("kernels_dispatching", s.slots) & m.input("permitted", s.slots);

  const Signal state = m.reg("state", {.width = placing_bits, .reset = 0});
  const auto is = [&](const Label& candidate) { return state == candidate; };
  const auto go = [&](const Label& next) { state.next(next); };
  const Signal chosen = m.reg("chosen", {.width = s.slots, .reset = 0});
  const Signal starting = m.let("starting", is(named<Placing::start>()));
  const Signal owners = m.reg("places_of_slots", {.width = s.slots * places, .reset = 0});
  const auto places_of = [&](int k) { return owners.part(k, places); };
  const Signal present = m.output(
      "kernels_present", only_if(starting, chosen) |
                             gather(s.slots, [&](int k) { return any(places_of(k) & occupied); }));

  const Signal counts = m.reg("group_counts", {.width = s.slots * bits, .reset = 0});
  m.comment("The kernels that found no room, until a group ends or a kernel begins.");
  const Signal refused = m.reg("refused", {.width = s.slots, .reset = 0});
  const Signal changed =
      m.let("changed", (occupied != m.delay("was_occupied", occupied)) | m.input("flush"));
  const Signal wanted = m.let("wanted", offering & gather(s.slots, [&](int k) {
                                          return counts.part(k, bits) < limits.part(k, bits);
                                        }));
  const Signal absent = m.let("absent", wanted & ~present);
  const Signal candidates =
      m.let("candidates", only_if(~all(occupied), mux(any(absent), absent, wanted) & ~refused));

  const Bundle dispatch = m.regs("dispatch", dispatch_link(s));
  m.output("dispatch", dispatch.layout(), dispatch);
  const Bundle needs = m.regs("needs", needs_layout(s));
  const Bundle group = m.regs("group", work_group_layout(s) + Layout{{"place", s.group_bits}});
  std::vector<Ranges> ranges;
  for (const Resource& resource : resources(s))
    ranges.emplace_back(m, s, resource, needs[resource.name]);
  const Signal from_top = s.slots > 1 ? dispatch["slot"][0] : zeros(1);
  const Signal asks = m.output("asks", only_if(is(named<Placing::ask>()), chosen & wanted));
  const Signal granted = m.let("granted", any_of(s.slots, [&](int k) {
                                 return m.input(slot_prefix(k) + "granted_to", s.cores)[core];
                               }));
  m.comment("A group that ends during a search may have left room behind it.");
  const Signal outdated = m.reg("outdated", {});
  outdated.next(changed | (outdated & ~is(named<Placing::pick>())));

  const auto pick = [&] {
    const Signal turn = round_robin(m, "turn", candidates, ones(1));
    chosen.next(turn);
    for (int k = 0; k < s.slots; ++k) {
      m.when(turn[k], [&] {
        dispatch.next(m.input(slot_prefix(k) + "dispatch", dispatch_link(s))
                          .with({{"slot", constant(s.slot_bits, k)}}));
        needs.next(m.input(slot_prefix(k) + "needs", needs_layout(s)));
      });
    }
    go(named<Placing::begin>());
  };
  const auto search = [&] {
    Signal clashes = zeros(1);
    Signal fails = zeros(1);
    for (const Ranges& range : ranges) {
      const auto [moved, ran_out] = range.search(occupied, from_top);
      clashes = clashes | moved;
      fails = fails | ran_out;
    }
    m.when(fails, [&] {
       refused.next(refused | only_if(~outdated, chosen));
       go(named<Placing::pick>());
     }).else_when(~clashes, [&] { go(named<Placing::ask>()); });
  };
  const auto take = [&] {
    const Signal place = m.let("place", lowest(m.let("vacant", ~occupied)));
    for (const Ranges& range : ranges) range.take(place);
    owners.next(gather(s.slots,
                       [&](int k) { return (places_of(k) & ~place) | only_if(chosen[k], place); }));
    group["place"].next(index_of(place));
    for (int k = 0; k < s.slots; ++k) {
      m.when(asks[k], [&] {
        group.without("place").next(m.input(slot_prefix(k) + "offer", work_group_layout(s)));
      });
    }
    go(named<Placing::start>());
  };
  m.when(starting, [&] { m.when(m.input("group_started"), [&] { go(named<Placing::pick>()); }); })
      .else_when(is(named<Placing::pick>()), [&] { m.when(any(candidates), pick); })
      .else_when(none(chosen & wanted), [&] { go(named<Placing::pick>()); })
      .else_when(is(named<Placing::begin>()),
                 [&] {
                   for (const Ranges& range : ranges) range.begin(from_top);
                   go(named<Placing::search>());
                 })
      .else_when(is(named<Placing::search>()), search)
      .else_when(granted, take);
  m.when(changed, [&] {
    counts.next(gather(s.slots, [&](int k) {
      return count_ones(m.let({"places_held", k}, places_of(k) & occupied));
    }));
    refused.next(0);
  });

  m.output("group", group_link(s),
           group.with({{"valid", starting},
                       {"first_warp", ranges[0].low().resize(s.core_warp_bits)},
                       {"first_row", ranges[1].low().resize(s.row_bits)},
                       {"memory_base",
                        concat({ranges[2].low(), zeros(2)}).resize(s.group_address_bits)}}));
}

}  // namespace heddle::gen
