#include "gen/memory/line_ring.h"
#include "gen/uncore/request_choice.h"

namespace heddle::gen {
namespace {

enum class Errand : uint8_t { none, request, answer };

// A beat on the bus, for the counters of `slot`.
struct Beat {
  Signal valid;
  Signal slot;
};

Signal address_of_line(const Shape& s, const Signal& line) {
  return concat({line, zeros(s.line_offset_bits)});
}

// Passes on the cores' requests for instructions, and tells each which beats are its own.
Beat fetch_code(Module& m, const Shape& s, std::vector<Bundle>& faults) {
  const Bundle beat = m.input("code_beat", beat_link(s));
  const Signal valid = m.reg("code_request_valid", {.reset = 0});
  const Layout request{{"core", s.core_bits}, {"slot", s.slot_bits}, {"address", address_bits}};
  const Fifo owners(m, "code_owners", request, s.cores);
  const Signal asking = m.let("asking_for_code", only_if(~valid, gather(s.cores, [&](int c) {
                                return m.input(core_prefix(c) + "code_request_valid");
                              })));
  const Signal turn = round_robin(m, "code_turn", asking, any(asking));
  Bundle chosen;
  for (int c = 0; c < s.cores; ++c) {
    const std::string from = core_prefix(c);
    const Bundle own{{"core", constant(s.core_bits, c)},
                     {"slot", m.input(from + "code_slot", s.slot_bits)},
                     {"address", m.input(from + "code_request_address", address_bits)}};
    chosen = c == 0 ? own : mux(turn[c], own, chosen);
    m.output(from + "code_request_ready", turn[c]);
    m.output(from + "code_beat", beat_link(s),
             beat.with({{"valid", beat["valid"] & (owners.head()["core"] == c)}}));
  }
  chosen = m.let("chosen_code", chosen);
  owners.push(any(asking), chosen);
  owners.pop(beat["valid"] & beat["last"]);
  valid.next(any(asking) | (valid & ~m.input("code_request_ready")));
  m.output("code_request", block_request_link(),
           m.stage("code_request", any(asking), {{"address", chosen["address"]}})
               .with({{"valid", valid}}));
  const Bundle& owner = owners.head();
  faults.push_back(
      bus_fault(s, beat["valid"] & beat["error"], owner["core"], owner["slot"], owner["address"]));
  return {beat["valid"], owner["slot"]};
}

// Remembers whose the lines are that memory owes, and hands their beats on.
struct Reads {
  Signal has_room;
  Signal clear;  // None is of the line that was held in the previous cycle.
  Beat beat;
};

Reads route_lines(Module& m, const Shape& s, const Signal& sends, const Signal& searches,
                  const Bundle& held) {
  const int depth = std::min(s.cores * s.config.l1.mshrs, 64);
  const int sources = arbiter_sources(s);
  const Bundle beat = m.input("line_beat", beat_link(s));
  const Fifo readers(m, "readers", {{"source", index_bits(sources)}, {"slot", s.slot_bits}}, depth);
  m.output("answer", answer_link(s, sources), beat.with({{"target", readers.head()["source"]}}));
  const Signal ready =
      m.output("line_beat_ready", s.config.l2.enabled ? ones(1) : any_of(s.cores, [&](int c) {
                 return m.input(core_prefix(c) + "takes_answer");
               }));
  const Signal moves = m.let("line_beat_moves", beat["valid"] & ready);
  readers.push(sends, held);
  readers.pop(moves & beat["last"]);
  Signal clear = ones(1);
  if (s.cores > 1) {
    // One core's L1 sees to this itself.
    const LineRing ring(m, s, depth);
    m.when(sends, [&] { ring.prepare(held["line"]); });
    ring.update(sends, moves & beat["last"]);
    clear = m.reg("not_being_read", {.reset = 0});
    m.when(searches, [&] { clear.next(none(ring.search(held["line"]))); }).otherwise([&] {
      clear.next(0);
    });
  }
  return {readers.has_room(), clear, {moves, readers.head()["slot"]}};
}

// Memory answers writes in order, and takes their beats in that order too.
Beat track_writes(Module& m, const Shape& s, const Signal& begins, const Bundle& writer,
                  std::vector<Bundle>& faults) {
  constexpr int unsent = 8;
  const Signal answered = m.input("write_answered");
  const Fifo writers(m, "writers", payload(write_done_link(s)), s.config.axi.writes + unsent);
  writers.push(begins, writer);
  writers.pop(answered);
  const Bundle& oldest = writers.head();
  m.output("write_done", write_done_link(s), oldest.with({{"valid", answered}}));
  faults.push_back(bus_fault(s, m.input("write_failed"), oldest["core"], oldest["slot"],
                             address_of_line(s, m.input("writes_oldest_line", s.line_bits))));

  const Signal wrote = m.input("event_bytes_written");
  const Fifo streams(m, "streams", {{"slot", s.slot_bits}}, unsent);
  streams.push(begins, writer);
  streams.pop(wrote & m.input("port_wrote_last"));
  return {wrote, streams.head()["slot"]};
}

void count_beats(Module& m, const Shape& s, const std::string& event,
                 const std::vector<Beat>& beats) {
  for (int k = 0; k < s.slots; ++k) {
    Signal counts = zeros(1);
    for (const Beat& beat : beats) counts = counts | (beat.valid & (beat.slot == k));
    m.output(for_slot(k) + event, m.delay(for_slot(k) + event, counts));
  }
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
      "the kernel slots for their completion signals. It remembers whose each read and write is, "
      "so that an answer finds its way back and an error ends one kernel alone. Without an L2, "
      "this is the ordering point.\n\n"
      "Latency: one cycle, and a request every other cycle. With several cores a write takes one "
      "more.\n"
      "Hazards: AXI lets a write overtake a read, so a write waits until its line is not being "
      "read. Nothing passes while an atomic is under way.");
  const Signal errand = m.reg("errand", {.width = 2, .reset = 0});
  const auto is = [&](const Label& candidate) { return errand == candidate; };
  const Bundle signal = choose_signal(m, s);
  const Signal takes_signal = m.let("takes_signal", is(named<Errand::none>()) & signal["valid"]);
  m.output("signals_taken", only_if(takes_signal, one_hot(signal["slot"], s.slots)));
  const RequestChoice choice(m, s, arbiter_sources(s),
                             s.config.l2.enabled ? bank_prefix : core_prefix, std::nullopt,
                             is(named<Errand::none>()) & ~signal["valid"]);
  const Bundle& held = choice.held();
  if (!s.config.l2.enabled) trace_order(m, s, choice.takes(), held);
  const Signal is_signal = m.reg("is_signal", {});
  const Signal signal_word = m.reg("signal_word", {address_bits - 2});
  m.when(choice.takes(), [&] { is_signal.next(0); });
  m.when(takes_signal, [&] {
    is_signal.next(1);
    signal_word.next(signal["word"]);
    held.only({{"slot", s.slot_bits},
               {"line", s.line_bits},
               {"core", s.core_bits},
               {"kind", access_kind_bits}})
        .next(signal.with({{"line", signal["word"].from(s.line_offset_bits - 2)},
                           {"core", zeros(s.core_bits)},
                           {"kind", constant(access_kind_bits, named<AccessKind::atomic>())}}));
  });
  const Bundle record{{"valid", m.delay("trace_signal_valid", takes_signal)},
                      {"slot", held["slot"]},
                      {"address", concat({signal_word, zeros(2)})}};
  m.output("trace_signal", record.layout(), record);

  const auto holds = [&](const Label& kind) {
    return is(named<Errand::request>()) & (held["kind"] == kind);
  };
  const Signal port_ready = m.input("line_request_ready");
  const Signal sends_read = m.wire("sends_read");
  const Reads reads =
      route_lines(m, s, sends_read,
                  is(named<Errand::request>()) & (held["kind"] != named<AccessKind::miss>()), held);
  sends_read.drive(holds(named<AccessKind::miss>()) & port_ready & reads.has_room);
  const Signal sends_store =
      m.let("sends_store", holds(named<AccessKind::store>()) & port_ready & reads.clear);
  m.output("line_request", line_request_link(s),
           held.with({{"valid", sends_read | sends_store}, {"write", sends_store}}));

  const Layout operands{
      {"opcode", opcode_bits}, {"word", address_bits - 2}, {"b", word_bits}, {"c", word_bits}};
  Bundle atomic{{"opcode", constant(opcode_bits, label_of(Opcode::atomic_sub_u32))},
                {"word", signal_word},
                {"b", constant(word_bits, 1)},
                {"c", zeros(word_bits)}};
  for (int c = 0; c < s.cores; ++c)
    atomic =
        mux(~is_signal & (held["core"] == c), m.input(core_prefix(c) + "atomic", operands), atomic);
  const Signal offers = m.let("offers_atomic", holds(named<AccessKind::atomic>()) & reads.clear);
  const Signal accepted = m.let("accepted", offers & m.input("atomic_ready"));
  m.output("atomic", atomic_link(s), held.with(atomic).with({{"valid", offers}}));
  m.output("atomics_accepted", only_if(accepted & ~is_signal, one_hot(held["core"], s.cores)));
  const Bundle answer =
      m.input("atomic_answer", Layout{{"valid", 1}, {"failed", 1}, {"value", word_bits}});
  const Signal answered = m.let("answered", answer["valid"] | answer["failed"]);
  const Bundle result = answer.with({{"valid", answered & ~is_signal}, {"core", held["core"]}});
  m.output("atomic_result", result.layout(), result);
  m.output("signals_failed", only_if(answer["failed"] & is_signal, one_hot(held["slot"], s.slots)));

  m.when(choice.takes() | takes_signal, [&] { errand.next(named<Errand::request>()); })
      .else_when(accepted, [&] { errand.next(named<Errand::answer>()); })
      .else_when(sends_read | sends_store | answered, [&] { errand.next(named<Errand::none>()); });

  std::vector<Bundle> faults{
      bus_fault(s, answer["failed"], held["core"], held["slot"], address_of_line(s, held["line"]))};
  const Beat code = fetch_code(m, s, faults);
  const Beat written = track_writes(m, s, sends_store | answer["valid"],
                                    held.with({{"is_signal", is_signal}}), faults);
  sort_faults(m, s, faults);
  count_beats(m, s, "event_bytes_read",
              {reads.beat, code, {m.input("port_own_beat"), held["slot"]}});
  count_beats(m, s, "event_bytes_written", {written});
}

}  // namespace heddle::gen
