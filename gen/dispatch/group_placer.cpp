#include "gen/dispatch/ranges.h"

namespace heddle::gen {
namespace {

enum class Placing : uint8_t { pick, begin, search, ask, start };

// What both ways of finding room see.
struct Placer {
  Module& m;
  const Shape& s;
  const State<Placing>& state;
  Signal occupied;  // Places.
  Signal wanted;    // Slots that offer a group and may place one here.
  Signal granted;
};

struct Room {
  Signal chosen;  // The slot, as a set.
  Signal owners;  // For each slot, the places that it took last.
  Bundle dispatch;
  Bundle where;  // The rest of group_link.
  Cases<Body> steps;
};

// With one slot all groups are alike, so each place has a fixed window of group memory, and a group
// may take any warp that has registers.
Room fixed_windows(const Placer& in) {
  Module& m = in.m;
  const Shape& s = in.s;
  const Bundle dispatch = m.input(slot_prefix(0) + "dispatch", dispatch_link(s));
  const Signal place = m.reg("place", {.width = s.group_bits, .reset = 0});
  const Signal first_word = m.reg("first_word", {.width = s.group_address_bits - 2, .reset = 0});
  const int sum_bits = s.group_address_bits + 1;
  const Signal& words = dispatch["group_words"];
  const Signal next_end = first_word.resize(sum_bits) + concat({words, zeros(1)}).resize(sum_bits);
  const Signal another_fits =
      m.let("another_fits",
            (place != s.target.groups - 1) & (next_end <= s.config.group_memory.size / 4));
  const Signal usable =
      m.stage("usable", m.input("kernels_dispatching"),
              {{"warps", ~(ones(s.core_warps) << dispatch["usable_warps"])}})["warps"];
  Signal has_warps = ones(1);
  if (s.cores > 1) {
    m.comment("Another core may have room sooner, so this one asks only for what it can start.");
    const Signal vacant = m.let("vacant", usable & ~m.input("warps_resident", s.core_warps));
    const Signal needed = m.input(slot_prefix(0) + "needs_warps", count_bits(s.config.core.warps));
    has_warps = m.let("has_warps", count_ones(vacant) >= needed.resize(count_bits(s.core_warps)));
  }
  const auto search = [=, &m, &s] {
    m.when(in.wanted & in.occupied[place], [&] {
       place.next(only_if(another_fits, next_around(place, s.target.groups)));
       first_word.next(only_if(another_fits, first_word + words.resize(first_word.width())));
     }).else_when(in.wanted & has_warps, [&] {
      in.state.go(s.cores > 1 ? Placing::ask : Placing::start);
    });
  };
  return {.chosen = ones(1),
          .owners = ones(s.target.groups),
          .dispatch = dispatch,
          .where = {{"place", place},
                    {"memory_base", concat({first_word, zeros(2)})},
                    {"warps", usable},
                    {"first_warp", zeros(s.core_warp_bits)},
                    {"first_row", zeros(s.row_bits)}},
          .steps = {{Placing::search, search},
                    {Placing::ask, [=] { in.state.go_if(in.granted, Placing::start); }}}};
}

// Otherwise each place holds a range of warps, of register rows and of group memory. Odd slots
// search from the top, so that two kernels do not fragment each other's room.
Room first_fit(const Placer& in, const Signal& changed) {
  Module& m = in.m;
  const Shape& s = in.s;
  const int places = s.target.groups;
  const Signal chosen = m.reg("chosen", {.width = s.slots, .reset = 0});
  const Signal owners = m.reg("places_of_slots", {.width = s.slots * places, .reset = 0});
  m.comment("The kernels that found no room, until a group ends or a kernel begins.");
  const Signal refused = m.reg("refused", {.width = s.slots, .reset = 0});
  m.when(changed, [&] { refused.next(0); });
  m.comment("A group that ends during a search may have left room behind it.");
  const Signal outdated = m.reg("outdated", {});
  outdated.next(changed | (outdated & ~in.state.is(Placing::pick)));
  const Signal absent = m.let("absent", in.wanted & ~m.wire("present", s.slots));
  const Signal candidates = m.let(
      "candidates", only_if(~all(in.occupied), mux(any(absent), absent, in.wanted) & ~refused));

  const Bundle dispatch = m.regs("dispatch", dispatch_link(s));
  const Bundle needs = m.regs("needs", needs_layout(s));
  const Signal place = m.reg("place", {s.group_bits});
  std::vector<Ranges> ranges;
  for (const Resource& resource : resources(s))
    ranges.emplace_back(m, s, resource, needs[resource.name]);
  const Signal from_top = dispatch["slot"][0];

  const auto pick = [=, &m, &s] {
    const Signal turn = first_after(m, "turn", candidates, chosen);
    chosen.next(turn);
    for (int k = 0; k < s.slots; ++k) {
      m.when(turn[k], [&] {
        dispatch.next(m.input(slot_prefix(k) + "dispatch", dispatch_link(s))
                          .with({{"slot", constant(s.slot_bits, k)}}));
        needs.next(m.input(slot_prefix(k) + "needs", needs_layout(s)));
      });
    }
    in.state.go(Placing::begin);
  };
  const auto begin = [=] {
    for (const Ranges& range : ranges) range.begin(from_top);
    in.state.go(Placing::search);
  };
  const auto search = [=, &m] {
    Signal clashes = zeros(1);
    Signal fails = zeros(1);
    for (const Ranges& range : ranges) {
      const auto [moved, ran_out] = range.search(in.occupied, from_top);
      clashes = clashes | moved;
      fails = fails | ran_out;
    }
    m.when(fails & ~outdated & ~changed, [&] { refused.next(refused | chosen); });
    in.state.go_if(fails | ~clashes, mux(fails, Placing::pick, Placing::ask));
  };
  const auto take = [=, &m, &s] {
    const Signal vacant = m.let("first_vacant", lowest(m.let("vacant", ~in.occupied)));
    for (const Ranges& range : ranges) range.take(vacant);
    owners.next(gather(s.slots, [&](int k) {
      return (owners.part(k, places) & ~vacant) | only_if(chosen[k], vacant);
    }));
    place.next(index_of(vacant));
    in.state.go(Placing::start);
  };
  const auto while_wanted = [=, &m](const Body& body) -> Body {
    return [=, &m] {
      m.when(any(chosen & in.wanted), body).otherwise([&] { in.state.go(Placing::pick); });
    };
  };
  const Signal every_warp = ones(s.core_warps);
  return {
      .chosen = chosen,
      .owners = owners,
      .dispatch = dispatch,
      .where = {{"place", place},
                {"memory_base", concat({ranges[2].low(), zeros(2)}).resize(s.group_address_bits)},
                {"warps", (every_warp << ranges[0].low()) & ~(every_warp << ranges[0].high())},
                {"first_warp", ranges[0].low().resize(s.core_warp_bits)},
                {"first_row", ranges[1].low().resize(s.row_bits)}},
      .steps = {{Placing::pick, [=, &m] { m.when(any(candidates), pick); }},
                {Placing::begin, while_wanted(begin)},
                {Placing::search, while_wanted(search)},
                {Placing::ask, while_wanted([=, &m] { m.when(in.granted, take); })}}};
}

}  // namespace

void group_placer(Module& m, const Shape& s) {
  m.describe(
      "Group placer: finds a kernel's next work-group room on this core, and asks the kernel's "
      "slot "
      "for it. A group needs a place, which is a barrier, and warps, registers and group "
      "memory.\n\n"
      "Latency: up to four cycles for each group and one for each group that is in the way, beside "
      "its warps' starts.\n"
      "Hazards: a place is free only when all its warps have ended. While a kernel with no group "
      "here lacks room, no other places one.");
  const int places = s.target.groups;
  const int bits = count_bits(places);
  const Signal occupied = m.input("groups_occupied", places);
  const Placing first = s.slots == 1 ? Placing::search : Placing::pick;
  const State<Placing> state(m, "state", first);
  const Signal starting = m.let("starting", state.is(Placing::start));
  const Signal started = m.input("group_started");

  const Signal counts = m.reg("group_counts", {.width = s.slots * bits, .reset = 0});
  const Signal changed =
      m.let("changed", (occupied != m.delay("was_occupied", occupied)) | kernel_joins(m, s));
  Signal wanted = m.input(s.slots == 1 ? "kernels_offering" : "kernels_dispatching", s.slots);
  if (s.signals) {
    const Signal limits = m.input("share_limits", s.slots * bits);
    wanted = m.let("wanted", wanted & m.input("permitted", s.slots) & gather(s.slots, [&](int k) {
                               return counts.part(k, bits) < limits.part(k, bits);
                             }));
  }
  const Signal core = m.input("core_id", s.core_bits);
  const Signal granted = m.let("granted", any_of(s.slots, [&](int k) {
                                 return m.input(slot_prefix(k) + "granted_to", s.cores)[core];
                               }));
  const Placer in{m, s, state, occupied, wanted, granted};
  Room room = s.slots == 1 ? fixed_windows(in) : first_fit(in, changed);
  room.steps.emplace_back(Placing::start, [&] { state.go_if(started, first); });
  state.cases(room.steps);

  const auto held = [&](int k) { return room.owners.part(k, places) & occupied; };
  const Signal present = m.wire("present", s.slots);
  present.drive(only_if(starting, room.chosen) |
                gather(s.slots, [&](int k) { return any(held(k)); }));
  m.output("kernels_present", present);
  m.when(changed, [&] {
    counts.next(
        gather(s.slots, [&](int k) { return count_ones(m.let({"places_held", k}, held(k))); }));
  });

  m.comment("A slot that serves only this placer keeps the group on offer until it has started.");
  const int users = s.cores * s.slots;
  m.output("asks", users == 1 ? started : only_if(state.is(Placing::ask), room.chosen & wanted));
  Bundle offer;
  for (int k = 0; k < s.slots; ++k) {
    const Bundle own = m.input(slot_prefix(k) + "offer", work_group_layout(s));
    offer = k == 0 ? own : mux(room.chosen[k], own, offer);
  }
  m.output("dispatch", dispatch_link(s), room.dispatch);
  m.output(
      "group", group_link(s),
      own_copy(m, "group", users, granted, offer).with(room.where).with({{"valid", starting}}));
}

}  // namespace heddle::gen
