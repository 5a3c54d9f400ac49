#include "gen/memory/line_ring.h"
#include "gen/uncore/request_choice.h"

namespace heddle::gen {
namespace {

enum class Errand : uint8_t { none, request, answer };

// Passes on the cores' requests for instructions, and tells each which beats are its own.
void fetch_code(Module& m, const Shape& s) {
  const Bundle beat = m.input("code_beat", beat_link(s));
  const Signal owner = m.input("code_beat_core", s.core_bits);
  const StreamOut out(m, "code_request", code_request_link(s));
  const Signal valid = m.reg("code_request_valid", {.reset = 0});
  std::vector<StreamIn> requests;
  requests.reserve(static_cast<size_t>(s.cores));
  for (int c = 0; c < s.cores; ++c)
    requests.emplace_back(m, s.config.core_prefix(c) + "code_request", code_request_link(s));
  const auto request = [&](int c) -> const StreamIn& { return requests[static_cast<size_t>(c)]; };
  const Signal asking =
      m.let("asking_for_code",
            only_if(~valid, gather(s.cores, [&](int c) { return request(c)["valid"]; })));
  const Signal turn = round_robin(m, "code_turn", asking, any(asking));
  Bundle chosen = request(0).without("valid");
  for (int c = 0; c < s.cores; ++c) {
    chosen = mux(turn[c], request(c).without("valid"), chosen);
    request(c).accept_if(turn[c]);
    m.output(s.config.core_prefix(c) + "code_beat", beat_link(s),
             beat.with({{"valid", beat["valid"] & (owner == c)}}));
  }
  valid.next(any(asking) | (valid & ~out.ready()));
  out.offer(valid, m.stage("code_request", any(asking), chosen));
}

struct Reads {
  Signal has_room;
  Signal clear;  // None is of the line that was held in the previous cycle.
};

// Remembers whose the lines are that memory owes, and hands their beats on.
Reads route_lines(Module& m, const Shape& s, const std::string& bank, const Signal& sends,
                  const Signal& searches, const Bundle& held) {
  const int sources = arbiter_sources(s);
  const StreamIn beat(m, "line_beat", beat_link(s));
  const Fifo readers(m, "readers", {{"source", index_bits(sources)}}, most_line_reads(s));
  m.output(bank + "answer", answer_link(s, sources),
           beat.with({{"target", readers.head()["source"]}}));
  const Signal moves = beat.accept_if(s.config.l2.enabled ? ones(1) : any_of(s.cores, [&](int c) {
    return m.input(s.config.core_prefix(c) + "takes_answer");
  }));
  readers.push(sends, held);
  readers.pop(moves & beat["last"]);
  // One core's L1 sees to this itself.
  if (s.cores == 1) return {readers.has_room(), ones(1)};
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
      "Latency: one cycle, and a request every other cycle. With several cores a write takes one "
      "more.\n"
      "Hazards: AXI lets a write overtake a read, so a write waits until its line is not being "
      "read. Nothing passes while an atomic is under way.");
  // Without an L2, the cores take this for bank 0.
  const std::string bank = s.config.l2.enabled ? "memory_" : bank_prefix(0);
  const State<Errand> errand(m, "errand");
  const Bundle signal = choose_signal(m, s);
  const Signal takes_signal = m.let("takes_signal", errand.is(Errand::none) & signal["valid"]);
  m.output("signals_taken", only_if(takes_signal, one_hot(signal["slot"], s.slots)));
  const RequestChoice choice(m, s, s.config.l2.enabled, bank + "takes", std::nullopt,
                             errand.is(Errand::none) & ~signal["valid"]);
  const Bundle& held = choice.held();
  if (!s.config.l2.enabled) trace_order(m, s, "trace_b0_order", choice.takes(), held);
  const Signal is_signal = m.output("atomic_is_signal", m.reg("atomic_is_signal", {}));
  const Signal signal_word = m.reg("signal_word", {address_bits - 2});
  m.when(choice.takes(), [&] { is_signal.next(0); });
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
  const Reads reads =
      route_lines(m, s, bank, sends_read,
                  errand.is(Errand::request) & (held["kind"] != AccessKind::miss), held);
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
  for (int c = 0; c < s.cores; ++c) {
    atomic = mux(~is_signal & (held["core"] == c),
                 m.input(s.config.core_prefix(c) + "atomic", operands), atomic);
  }
  const StreamOut atomics(m, "atomic", atomic_link(s));
  const Signal offers = m.let("offers_atomic", holds(AccessKind::atomic) & reads.clear);
  const Signal accepted = m.let("accepted", offers & atomics.ready());
  atomics.offer(offers, held.with(atomic));
  m.output("atomics_accepted", only_if(accepted & ~is_signal, one_hot(held["core"], s.cores)));
  const Bundle answer = m.input("atomic_answer", atomic_answer_link(s));
  m.output("atomic_result", atomic_answer_link(s),
           answer.with({{"valid", answer["valid"] & ~is_signal}}));
  const Bundle done = m.input("write_done", write_done_link(s));
  m.output("signals_done",
           only_if(answer["failed"] & is_signal, one_hot(held["slot"], s.slots)) |
               only_if(done["valid"] & done["is_signal"], one_hot(done["slot"], s.slots)));

  const auto pass_on = [&] {
    errand.go_if(accepted | sends_read | sends_store, mux(accepted, Errand::answer, Errand::none));
  };
  errand.cases(
      {{Errand::none, [&] { errand.go_if(choice.takes() | takes_signal, Errand::request); }},
       {Errand::request, pass_on},
       {Errand::answer, [&] { errand.go_if(answer["valid"], Errand::none); }}});
  fetch_code(m, s);
}

}  // namespace heddle::gen
