#include "gen/dispatch/grid_walk.h"

namespace heddle::gen {
namespace {

enum class State : uint8_t { first, cut, place, start, finished };
constexpr int state_bits = 3;

}  // namespace

void group_dispatcher(Module& m, const Shape& s) {
  m.describe(
      "Group dispatcher: walks the grid, x fastest, and finds each work-group a place, which is a "
      "barrier and a window of group memory. The kernel's needs decide how many places there are. "
      "It looks at them by turns, one a cycle, so groups may end in any order.\n\n"
      "Latency: two cycles for each group and one for each place that is taken, beside its warps' "
      "starts.\n"
      "Hazards: a place is free only when every warp that it held has ended.");
  const Bundle dispatch = m.input("dispatch", dispatch_link(s));
  const Signal runs = m.input("dispatch_runs");
  const Signal occupied = m.input("groups_occupied", s.target.groups);
  const Signal started = m.input("group_started");

  const Signal state = m.reg("state", {.width = state_bits, .reset = 0});
  const auto is = [&](const Label& candidate) { return state == candidate; };
  const Bundle group = m.regs("group", payload(group_link(s)));
  const GridWalk walk(m, dispatch, group);

  m.comment("Where the current place's window ends, in words.");
  const Signal end_word = m.reg("end_word", {dispatch["group_words"].width()});
  const auto first_place = [&] {
    group["place"].next(0);
    group["memory_base"].next(0);
    end_word.next(dispatch["group_words"]);
  };
  const int sum_bits = end_word.width() + 1;
  const Signal next_end_word =
      m.let("next_end_word", end_word.resize(sum_bits) + dispatch["group_words"].resize(sum_bits));
  const Signal another_fits =
      m.let("another_fits", (group["place"] != s.target.groups - 1) &
                                (next_end_word <= s.config.group_memory.size / 4));
  const Signal is_taken = m.let("is_taken", occupied[group["place"]]);

  m.when(~runs, [&] { state.next(named<State::first>()); })
      .else_when(is(named<State::first>()),
                 [&] {
                   walk.rewind();
                   first_place();
                   state.next(named<State::cut>());
                 })
      .else_when(is(named<State::cut>()),
                 [&] {
                   walk.cut();
                   state.next(named<State::place>());
                 })
      .else_when(is(named<State::place>()),
                 [&] {
                   m.when(~is_taken, [&] { state.next(named<State::start>()); })
                       .else_when(
                           another_fits,
                           [&] {
                             group["place"].next(next_around(group["place"], s.target.groups));

                             group["memory_base"].next(
                                 concat({end_word, zeros(2)}).resize(s.group_address_bits));

                             end_word.next(next_end_word.resize(end_word.width()));
                           })
                       .otherwise(first_place);
                 })
      .else_when(started, [&] {
        walk.step();
        state.next(mux(walk.is_last(), named<State::finished>(),
                       constant(state_bits, named<State::cut>())));
      });

  m.output("group", group_link(s), group.with({{"valid", is(named<State::start>())}}));
  m.output("groups_done", is(named<State::finished>()) & none(occupied));
  m.output("event_groups", m.delay("event_groups", started));
}

}  // namespace heddle::gen
