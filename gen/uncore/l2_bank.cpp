#include "gen/uncore/request_choice.h"

namespace heddle::gen {
namespace {

enum class BankStep : uint8_t { take, look, pass_on, empty };

// Serves the reads in the order of their lookups. One that missed waits here for its beats, and
// writes them to its place as it passes them on.
void serve_reads(Module& m, const Shape& s, const Fifo& reads, int depth, const Signal& id) {
  const Bundle memory = m.input("memory_answer", answer_link(s, s.l2_banks));
  m.comment(
      "Has room for every miss, so a core that is slow to take its line holds up no other bank.");
  const Fifo arrived(m, "arrived", {{"error", 1}, {"data", s.bus_bits}}, depth * s.line_beats);
  arrived.push(memory["valid"] & (memory["target"] == id), memory);

  const Bundle& read = reads.head();
  const Table lines(m, "lines", {{"error", 1}, {"data", s.bus_bits}},
                    s.config.l2.size / s.l2_banks / s.bus_bytes, false);
  const Signal taken = any_of(s.cores, [&](int c) {
    return m.input(s.config.core_prefix(c) + "takes_answer", s.l2_banks)[id];
  });
  const Signal valid = m.reg("answer_valid", {.reset = 0});
  const Signal beat = m.reg("beat", {.width = index_bits(s.line_beats), .reset = 0});
  const Signal moves = m.let("moves", ~valid | taken);
  const Signal serves =
      m.let("serves", moves & reads.holds_any() & (read["hit"] | arrived.holds_any()));
  const Signal fills = m.let("fills", serves & ~read["hit"]);
  const Signal last = m.let("last", beat == s.line_beats - 1);
  const Signal address = concat({read["place"], beat});
  m.when(moves, [&] { valid.next(serves); });
  m.when(serves, [&] { beat.next(next_around(beat, s.line_beats)); });
  m.when(fills, [&] { lines.write(address, arrived.head()); });
  arrived.pop(fills);
  reads.pop(serves & last);
  const Bundle served =
      m.stage("served", serves, {{"hit", read["hit"]}, {"target", read["core"]}, {"last", last}});
  const Bundle cached = lines.read_next("cached", serves & read["hit"], address);
  const Bundle fresh = m.stage("fresh", fills, arrived.head());
  m.output("answer", answer_link(s, s.cores),
           served.with(mux(served["hit"], cached, fresh)).with({{"valid", valid}}));
}

}  // namespace

void l2_bank(Module& m, const Shape& s) {
  m.describe(
      "L2 bank: the ordering point of its lines. Its tags change at once, when a request is looked "
      "up, while the data follows in the same order, so a read can hit a line that is still on its "
      "way. Stores and atomics drop their line and go on to memory. Ways are replaced by turns. "
      "Each new kernel empties the tags, a set a cycle.\n\n"
      "Latency: a hit's first beat comes three cycles after its request is taken. A hit takes the "
      "tags for two cycles, and anything else for three.\n"
      "Hazards: a hit waits behind the bank's earlier misses.");
  const int ways = s.config.l2.ways;
  const int sets = s.config.l2.size / (s.l2_banks * ways * s.line_bytes);
  const int set_bits = index_bits(sets);
  const int depth = std::min(s.cores * s.config.l1.mshrs, 32);
  const Signal id = m.input("bank_id", s.l2_bank_bits);
  const Signal passed_on = m.input("memory_takes", s.l2_banks)[id];

  const State<BankStep> step(m, "step");
  const Signal flush_due = m.reg("flush_due", {.reset = 1});
  const RequestChoice choice(m, s, false, "takes", id, step.is(BankStep::take) & ~flush_due);
  const Bundle& held = choice.held();
  trace_order(m, s, "trace_order", choice.takes(), held);

  const Signal emptying = m.let("emptying", step.is(BankStep::empty));
  const Signal looking = m.let("looking", step.is(BankStep::look));
  const Signal taken_set = m.let("taken_set", folded(choice.line().from(s.l2_bank_bits), set_bits));
  const Signal set = m.reg("set", {set_bits});
  const Fifo reads(m, "reads",
                   {{"hit", 1}, {"core", s.core_bits}, {"place", index_bits(ways) + set_bits}},
                   depth);
  const Signal is_read = m.let("is_read", held["kind"] == AccessKind::miss);
  const Signal reading = m.let("reading", looking & is_read & reads.has_room());
  const Ram victims = m.ram("victims", {.width = index_bits(ways), .depth = sets});
  const Signal victim = m.let("victim", victims[set]);
  const Signal hits = m.wire("hits", ways);
  const Signal allocates = m.let("allocates", reading & none(hits));
  // Together, the set and this give the whole line.
  const Signal tag = held["line"].from(s.l2_bank_bits + set_bits);
  hits.drive(gather(ways, [&](int way) {
    const Table tags(m, {"way", way}, {{"valid", 1}, {"tag", tag.width()}}, sets, false);
    m.when(emptying | (allocates & (victim == way)) | (looking & ~is_read & hits[way]),
           [&] { tags.write(set, {{"valid", allocates}, {"tag", tag}}); });
    const Bundle entry = tags.read_next({"entry", way}, choice.takes(), taken_set);
    return entry["valid"] & (entry["tag"] == tag);
  }));
  m.when(emptying | allocates,
         [&] { victims[set].next(only_if(allocates, next_around(victim, ways))); });
  reads.push(reading, {{"hit", any(hits)},
                       {"core", held["core"]},
                       {"place", concat({mux(any(hits), index_of(hits), victim), set})}});

  const auto take = [&] {
    set.next(only_if(~flush_due, taken_set));
    flush_due.next(0);
    step.go(mux(flush_due, BankStep::empty, BankStep::look));
  };
  const auto look = [&] {
    step.go_if(reading | ~is_read, mux(is_read & any(hits), BankStep::take, BankStep::pass_on));
  };
  const auto empty = [&] {
    set.next(next_around(set, sets));
    step.go_if(set == sets - 1, BankStep::take);
  };
  step.cases({{BankStep::take, [&] { m.when(choice.takes() | flush_due, take); }},
              {BankStep::look, look},
              {BankStep::pass_on, [&] { step.go_if(passed_on, BankStep::take); }},
              {BankStep::empty, empty}});
  m.when(kernel_joins(m, s), [&] { flush_due.next(1); });
  m.output("outgoing", outgoing_link(s), held.with({{"valid", step.is(BankStep::pass_on)}}));

  m.output("event_l2_hits", m.delay("event_l2_hits", reading & any(hits)));
  m.output("event_l2_misses", m.delay("event_l2_misses", allocates));
  m.output("event_slot", held["slot"]);
  serve_reads(m, s, reads, depth, id);
}

}  // namespace heddle::gen
