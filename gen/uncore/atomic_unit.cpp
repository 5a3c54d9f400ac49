#include "gen/uncore/units.h"

namespace heddle::gen {
namespace {

enum class Atomic : uint8_t { idle, look, fetch, collect, read, update, write };

}  // namespace

void atomic_unit(Module& m, const Shape& s) {
  m.describe(
      "Atomic unit: performs global atomics, one at a time, at the point that all accesses to "
      "memory pass. It keeps the line of the latest one and writes each result through, so a run "
      "of atomics on one line costs one read.\n\n"
      "Latency: four cycles to the answer if it has the line, and else a memory read more.\n"
      "Hazards: it starts only when earlier requests have been sent. It forgets its line when a "
      "store goes there, and when no write is in flight, since the host may then have changed it.");
  const StreamIn request(m, "atomic", atomic_link(s));
  const Signal quiet = m.input("requests_sent");
  const Signal writes_idle = m.input("port_data_idle");
  const Bundle order =
      m.input("order", Layout{{"valid", 1}, {"is_store", 1}, {"line", s.line_bits}});
  const StreamOut own(m, "own_order", own_order_link());
  const Bundle beat = m.input("own_beat", beat_link(s));

  const State<Atomic> state(m, "state");
  const Signal failed =
      m.let("failed", state.is(Atomic::collect) & beat["valid"] & beat["last"] & beat["error"]);
  const Signal begins = m.let("begins", request.accept_if(state.is(Atomic::idle) & quiet));
  const Bundle held = m.stage("held", begins, request.without("valid"));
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

  const auto wait = [&] {
    m.when(writes_idle | (order["valid"] & order["is_store"] & (order["line"] == kept)),
           [&] { keeps.next(0); });
    state.go_if(begins, Atomic::look);
  };
  const auto look = [&] {
    const Signal has_line = m.let("has_line", keeps & (kept == line));
    state.go(mux(has_line, Atomic::read, Atomic::fetch));
    at.next(only_if(has_line, own_beat));
    kept.next(line);
    keeps.next(1);
  };
  const auto collect = [&] {
    at.next(mux(beat["last"], own_beat, next_around(at, s.line_beats)));
    state.go_if(beat["last"], mux(beat["error"], Atomic::idle, Atomic::read));
    m.when(beat["error"], [&] { keeps.next(0); });
  };
  const auto read = [&] {
    old.next(m.let("kept_beat", beats[at]).part(column, word_bits));
    state.go(Atomic::update);
  };
  const auto update = [&] {
    updated.next(atomic_result(m, held["opcode"], old, held["b"], held["c"]));
    state.go(Atomic::write);
  };
  state.cases({{Atomic::idle, wait},
               {Atomic::look, look},
               {Atomic::fetch, [&] { state.go_if(own.ready(), Atomic::collect); }},
               {Atomic::collect, [&] { m.when(beat["valid"], collect); }},
               {Atomic::read, read},
               {Atomic::update, update},
               {Atomic::write, [&] { state.go_if(own.ready(), Atomic::idle); }}});
  m.comment("Beside a running kernel writes may never pause, though the host has been at work.");
  m.when(kernel_joins(m, s), [&] { keeps.next(0); });

  const Signal writing = m.let("writing", state.is(Atomic::write));
  m.when(beat["valid"] | writing, [&] {
    for (int word = 0; word < s.bus_bytes / 4; ++word) {
      m.when(~writing | (column == word), [&] {
        beats[at]
            .part(word, word_bits)
            .next(mux(writing, updated, beat["data"].part(word, word_bits)));
      });
    }
  });

  const Bundle answer = held.with({{"valid", state.is(Atomic::update) | failed},
                                   {"failed", failed},
                                   {"value", old},
                                   {"line", line}});
  m.output("atomic_answer", atomic_answer_link(s), answer);
  own.offer(state.is(Atomic::write, Atomic::fetch),
            {{"write", writing}, {"word", held["word"]}, {"value", updated}});
  m.output("own_busy", ~state.is(Atomic::idle));
}

}  // namespace heddle::gen
