#include "gen/uncore/units.h"

namespace heddle::gen {
namespace {

enum class State : uint8_t { idle, look, fetch, collect, read, update, write };
constexpr int state_bits = 3;

}  // namespace

void atomic_unit(Module& m, const Shape& s) {
  m.describe(
      "Atomic unit: performs global atomics, one at a time, at the point that all accesses to "
      "memory pass. It keeps the line of the latest one and writes each result through, so a run "
      "of atomics on one line costs one read.\n\n"
      "Latency: four cycles to the answer if it has the line, and else a memory read more.\n"
      "Hazards: it starts only when earlier requests have been sent. It forgets its line when a "
      "store goes there, and when no write is in flight, since the host may then have changed it.");
  const Bundle request = m.input("atomic", atomic_link(s));
  const Signal quiet = m.input("requests_sent");
  const Signal writes_idle = m.input("port_data_idle");
  const Bundle order =
      m.input("order", Layout{{"valid", 1}, {"is_store", 1}, {"line", s.line_bits}});
  const Signal order_taken = m.input("own_order_ready");
  const Bundle beat = m.input("own_beat", beat_link(s));
  const Signal failed =
      s.shared ? beat["valid"] & beat["last"] & beat["error"] : m.input("bus_failed");

  const Signal state = m.reg("state", {.width = state_bits, .reset = 0});
  const auto is = [&](const Label& candidate) { return state == candidate; };
  const Signal ready = m.output("atomic_ready", is(named<State::idle>()) & quiet);
  const Bundle held = m.stage("held", request["valid"] & ready, request.without("valid"));
  const int word_index_bits = s.line_offset_bits - 2;
  const int column_bits = index_bits(s.bus_bytes / 4);
  const Signal line = held["word"].from(word_index_bits);
  const Signal column = held["word"].slice(0, column_bits);

  const Signal keeps = m.reg("keeps_line", {.reset = 0});
  const Signal kept = m.reg("kept_line", {s.line_bits});
  const Ram beats = m.ram("beats", {.width = s.bus_bits, .depth = s.line_beats});
  const Signal at = m.reg("beat_at", {index_bits(s.line_beats)});
  const Signal old = m.reg("old", {word_bits});
  const Signal updated = m.reg("updated", {word_bits});
  const Signal own_beat = held["word"].slice(column_bits, index_bits(s.line_beats));

  m.when(is(named<State::idle>()),
         [&] {
           m.when(writes_idle | (order["valid"] & order["is_store"] & (order["line"] == kept)),
                  [&] { keeps.next(0); });
           m.when(request["valid"] & ready, [&] { state.next(named<State::look>()); });
         })
      .else_when(is(named<State::look>()),
                 [&] {
                   const Signal has_line = m.let("has_line", keeps & (kept == line));
                   state.next(mux(has_line, named<State::read>(),
                                  constant(state_bits, named<State::fetch>())));
                   at.next(only_if(has_line, own_beat));
                   kept.next(line);
                   keeps.next(1);
                 })
      .else_when(is(named<State::fetch>()),
                 [&] { m.when(order_taken, [&] { state.next(named<State::collect>()); }); })
      .else_when(is(named<State::collect>()),
                 [&] {
                   m.when(beat["valid"], [&] {
                     at.next(mux(beat["last"], own_beat, next_around(at, s.line_beats)));
                     m.when(beat["last"], [&] { state.next(named<State::read>()); });
                   });
                   m.when(failed, [&] {
                     state.next(named<State::idle>());
                     keeps.next(0);
                   });
                 })
      .else_when(is(named<State::read>()),
                 [&] {
                   old.next(m.let("kept_beat", beats[at]).part(column, word_bits));
                   state.next(named<State::update>());
                 })
      .else_when(is(named<State::update>()),
                 [&] {
                   updated.next(atomic_result(m, held["opcode"], old, held["b"], held["c"]));
                   state.next(named<State::write>());
                 })
      .else_when(order_taken, [&] { state.next(named<State::idle>()); });

  if (s.shared) {
    m.comment("Beside a running kernel writes may never pause, though the host has been at work.");
    m.when(m.input("flush"), [&] { keeps.next(0); });
    m.output("atomic_answer_failed", failed);
  }

  const Signal writing = m.let("writing", is(named<State::write>()));
  m.when(beat["valid"] | writing, [&] {
    for (int word = 0; word < s.bus_bytes / 4; ++word) {
      m.when(~writing | (column == word), [&] {
        beats[at]
            .part(word, word_bits)
            .next(mux(writing, updated, beat["data"].part(word, word_bits)));
      });
    }
  });

  m.output("atomic_answer_valid", is(named<State::update>()));
  m.output("atomic_answer_value", old);
  m.output("own_order", own_order_link(),
           {{"valid", writing | is(named<State::fetch>())},
            {"write", writing},
            {"word", held["word"]},
            {"value", updated}});
  m.output("own_busy", ~is(named<State::idle>()));
}

}  // namespace heddle::gen
