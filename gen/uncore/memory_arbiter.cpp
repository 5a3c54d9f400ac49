#include "gen/memory/line_ring.h"
#include "gen/uncore/units.h"

namespace heddle::gen {
namespace {

enum class Errand : uint8_t { none, request, answer };

std::string source_prefix(const Shape& s, int source) {
  return s.has_l2 ? bank_prefix(source) : s.config.core_prefix(source);
}

struct Reads {
  Signal has_room;
  Signal clear;  // None is of the line that was held in the previous cycle.
};

// Remembers whose the lines are that memory owes, and hands their beats on.
Reads route_lines(Module& m, const Shape& s, const Signal& sends, const Signal& searches,
                  const Bundle& held) {
  const int sources = arbiter_sources(s);
  const StreamIn beat(m, "line_beat", beat_link(s));
  const Fifo readers(m, "readers", {{"source", index_bits(sources)}}, most_line_reads(s));
  m.output("memory_answer", answer_link(s), beat.with({{"target", readers.head()["source"]}}));
  const Signal moves = beat.accept_if(
      any_of(sources, [&](int i) { return m.input(source_prefix(s, i) + "takes_answer"); }));
  readers.push(sends, held);
  readers.pop(moves & beat["last"]);
  // One core's L1 sees to this itself, and so does the L2.
  if (s.cores == 1 || s.has_l2) return {readers.has_room(), ones(1)};
  const LineRing ring(m, s, most_line_reads(s));
  m.when(sends, [&] { ring.prepare(held["line"]); });
  ring.update(sends, moves & beat["last"]);
  const Signal clear = m.reg("not_being_read", {.reset = 0});
  clear.next(0);
  m.when(searches, [&] { clear.next(none(ring.search(held["line"]))); });
  return {readers.has_room(), clear};
}

// The completion signal that goes next.
Bundle choose_signal(Module& m, const Shape& s) {
  const Signal wanted =
      m.let("signals_wanted",
            gather(s.slots, [&](int k) { return m.input(slot_prefix(k) + "signal_valid"); }));
  const Signal slot = m.let("signal_slot", index_of(m.let("first_signal", lowest(wanted))));
  return {{"valid", any(wanted)}, {"slot", slot}, {"word", choose(slot, s.slots, [&](int k) {
                                                     return m.input(slot_prefix(k) + "signal_word",
                                                                    address_bits - 2);
                                                   })}};
}

}  // namespace

void memory_arbiter(Module& m, const Shape& s) {
  m.describe(
      "Memory arbiter: gives the memory port to the cores, or to the L2's banks, by turns, and to "
      "the kernel slots for their completion signals. Without an L2, this is the ordering "
      "point.\n\n"
      "Latency: one cycle, and a request every other cycle. With several cores and no L2, a write "
      "takes one more.\n"
      "Hazards: AXI lets a write overtake a read, so a write waits until its line is not being "
      "read. Nothing passes while an atomic is under way.");

  const State<Errand> errand(m, "errand");
  const Bundle signal = choose_signal(m, s);
  const Signal takes_signal = m.let("takes_signal", errand.is(Errand::none) & signal["valid"]);
  m.output("signals_taken", only_if(takes_signal, one_hot(signal["slot"], s.slots)));
  const int sources = arbiter_sources(s);
  std::vector<Bundle> offers;
  offers.reserve(static_cast<size_t>(sources));
  for (int i = 0; i < sources; ++i) {
    offers.push_back(m.input(source_prefix(s, i) + "outgoing", outgoing_link(s))
                         .with({{"source", constant(index_bits(sources), i)}}));
  }
  const Signal offered = m.let(
      "offered", only_if(errand.is(Errand::none) & ~signal["valid"], gather(sources, [&](int i) {
                           return offers[static_cast<size_t>(i)]["valid"];
                         })));
  const Taken taken = take_by_turns(m, "held", offers, offered);
  const Bundle& held = taken.held;
  m.output("memory_takes", taken.turn);
  if (!s.has_l2) trace_order(m, s, "trace_b0_order", any(offered), held);
  const Signal is_signal = m.output("atomic_is_signal", m.reg("atomic_is_signal", {}));
  const Signal signal_word = m.reg("signal_word", {address_bits - 2});
  m.when(any(offered), [&] { is_signal.next(0); });
  m.when(takes_signal, [&] {
    is_signal.next(1);
    signal_word.next(signal["word"]);
    held["slot"].next(signal["slot"]);
    held["line"].next(signal["word"].from(s.line_offset_bits - 2));
    held["core"].next(0);
    held["kind"].next(AccessKind::atomic);
  });
  const Bundle record{{"valid", m.delay("trace_signal_valid", takes_signal)},
                      {"slot", held["slot"]},
                      {"address", concat({signal_word, zeros(2)})}};
  m.output("trace_signal", record.layout(), record);

  const auto holds = [&](AccessKind kind) {
    return errand.is(Errand::request) & (held["kind"] == kind);
  };
  const StreamOut lines(m, "line_request", line_request_link(s));
  const Signal sends_read = m.wire("sends_read");
  const Reads reads = route_lines(
      m, s, sends_read, errand.is(Errand::request) & (held["kind"] != AccessKind::miss), held);
  sends_read.drive(holds(AccessKind::miss) & lines.ready() & reads.has_room);
  const Signal sends_store =
      m.let("sends_store", holds(AccessKind::store) & lines.ready() & reads.clear);
  lines.offer(sends_read | sends_store, held.with({{"write", sends_store}}));

  const Layout operands{
      {"opcode", opcode_bits}, {"word", address_bits - 2}, {"b", word_bits}, {"c", word_bits}};
  Bundle atomic{{"opcode", constant(opcode_bits, label_of(Opcode::atomic_sub_u32))},
                {"word", signal_word},
                {"b", constant(word_bits, 1)},
                {"c", zeros(word_bits)}};
  for (int c = 0; c < s.cores && !s.has_l2; ++c) {
    atomic = mux(~is_signal & (held["core"] == c),
                 m.input(s.config.core_prefix(c) + "atomic", operands), atomic);
  }
  const StreamOut atomics(m, "atomic", atomic_link(s));
  const Signal offers_atomic = m.let("offers_atomic", holds(AccessKind::atomic) & reads.clear);
  const Signal accepted = m.let("accepted", offers_atomic & atomics.ready());
  atomics.offer(offers_atomic, held.with(atomic));
  const Bundle answer = m.input("atomic_answer", atomic_answer_link(s));
  if (s.has_l2) {
    m.output("arbiter_idle", errand.is(Errand::none));
  } else {
    m.output("atomics_accepted", only_if(accepted & ~is_signal, one_hot(held["core"], s.cores)));
    m.output("atomic_result", atomic_answer_link(s),
             answer.with({{"valid", answer["valid"] & ~is_signal}}));
  }
  const Bundle done = m.input("write_done", write_done_link(s));
  m.output("signals_done",
           only_if(answer["failed"] & is_signal, one_hot(held["slot"], s.slots)) |
               only_if(done["valid"] & done["is_signal"], one_hot(done["slot"], s.slots)));

  const auto pass_on = [&] {
    errand.go_if(accepted | sends_read | sends_store, mux(accepted, Errand::answer, Errand::none));
  };
  errand.cases({{Errand::none, [&] { errand.go_if(any(offered) | takes_signal, Errand::request); }},
                {Errand::request, pass_on},
                {Errand::answer, [&] { errand.go_if(answer["valid"], Errand::none); }}});
}

}  // namespace heddle::gen
