#include "gen/uncore/units.h"

namespace heddle::gen {
namespace {

constexpr int port_requests = 4;

// The L1's requests in their order. Each has a `head`, and stores and updates their operands too.
class Requests {
 public:
  Requests(Module& m, const Shape& s, const Layout& head, int depth)
      : request_(m, "line_request", line_request_link(s)),
        heads_(m, "requests", head, depth),
        operands_(m, "operands", operand_layout(s), depth) {
    request_.accept_if(heads_.has_room());
    operands_.push(request_["valid"] & request_["write"], request_);
  }

  [[nodiscard]] const Bundle& arriving() const { return request_; }
  [[nodiscard]] const Fifo& heads() const { return heads_; }
  // The oldest, which leaves when it is `taken`.
  [[nodiscard]] Bundle offer(const Signal& taken, const Signal& has_operand) const {
    heads_.pop(taken);
    operands_.pop(taken & has_operand);
    return heads_.head().with(operands_.head());
  }

 private:
  StreamIn request_;
  Fifo heads_;
  Fifo operands_;
};

// Outputs the slots that have a write, or with an L2 any request, that `begins` and has not
// `ended`.
void count_writes(Module& m, const Shape& s, int most, const Bundle& begun, const Bundle& ended) {
  const Signal writing = gather(s.slots, [&](int k) {
    const Signal count = m.reg(slot_prefix(k) + "writes", {.width = count_bits(most), .reset = 0});
    m.when(begun["valid"] | ended["valid"], [&] {
      count.next(count_step(count, begun["valid"] & (begun["slot"] == k),
                            ended["valid"] & (ended["slot"] == k)));
    });
    return any(count);
  });
  m.output("port_data_idle", none(m.output("slots_writing", writing)));
}

// Without an L2. An atomic queues only a token, and the arbiter reads its operands from the core.
void join_arbiter(Module& m, const Shape& s, const Signal& core) {
  const Bundle atomic =
      m.input("atomic", Layout{{"valid", 1}, {"slot", s.slot_bits}, {"word", address_bits - 2}});
  const Bundle result = m.input("atomic_result", atomic_answer_link(s));
  const Signal accepted = m.output("atomic_ready", m.input("atomics_accepted", s.cores)[core]);
  const Signal answered =
      m.output("atomic_answer_valid", result["valid"] & (result["core"] == core));
  m.output("atomic_answer_value", result["value"]);

  const Requests queue(m, s,
                       {{"kind", access_kind_bits}, {"slot", s.slot_bits}, {"line", s.line_bits}},
                       port_requests);
  const Bundle& request = queue.arriving();
  const Signal has_token = m.reg("has_token", {.reset = 0});
  const Signal queues_token =
      m.let("queues_token", atomic["valid"] & ~has_token & queue.heads().has_room());
  has_token.next((has_token | queues_token) & ~accepted);
  const Signal slot = m.let("slot", mux(request["valid"], request["slot"], atomic["slot"]));
  const Signal kind = mux(request["write"], AccessKind::store, constant(AccessKind::miss));
  queue.heads().push(request["valid"] | queues_token,
                     {{"kind", mux(request["valid"], kind, AccessKind::atomic)},
                      {"slot", slot},
                      {"line", mux(request["valid"], request["line"],
                                   atomic["word"].from(s.line_offset_bits - 2))}});
  const Signal taken = m.let("taken", m.input("memory_takes", s.cores)[core]);
  m.output("outgoing", outgoing_link(s),
           queue.offer(taken, queue.heads().head()["kind"] == AccessKind::store)
               .with({{"valid", queue.heads().holds_any()}, {"core", core}}));

  const Bundle done = m.input("write_done", write_done_link(s));
  count_writes(m, s, s.config.axi.writes + 17,
               {{"valid", m.let("write_begins", (request["valid"] & request["write"]) |
                                                    (answered & ~result["failed"]))},
                {"slot", slot}},
               done.with({{"valid", m.let("write_ends", done["valid"] & ~done["is_signal"] &
                                                            (done["core"] == core))}}));

  const Bundle answer = m.input("memory_answer", answer_link(s));
  const Fifo beats(m, "beats", payload(beat_link(s)), 2);
  beats.push(
      m.output("takes_answer", beats.has_room() & answer["valid"] & (answer["target"] == core)),
      answer);
  const StreamOut out(m, "line_beat", beat_link(s));
  beats.pop(beats.holds_any() & out.ready());
  out.offer(beats.holds_any(), beats.head());
}

// The L1 expects its lines in the order of its misses, whichever bank answers first.
void reorder_answers(Module& m, const Shape& s) {
  const int tickets = s.config.l1.mshrs;
  const Bundle answer = m.input("from_l2", l2_answer_link(s));
  const Table beats(m, "beats", {{"error", 1}, {"data", s.bus_bits}}, tickets * s.line_beats,
                    false);
  m.when(answer["valid"], [&] { beats.write(concat({answer["ticket"], answer["beat"]}), answer); });

  const StreamOut out(m, "line_beat", beat_link(s));
  const Signal complete = m.reg("complete", {.width = tickets, .reset = 0});
  const Signal oldest = m.reg("oldest_ticket", {.width = s.ticket_bits, .reset = 0});
  const Signal beat = m.reg("beat", {.width = index_bits(s.line_beats), .reset = 0});
  const Signal valid = m.reg("line_beat_valid", {.reset = 0});
  const Signal moves = m.let("moves", ~valid | out.ready());
  const Signal member = m.let("member", one_hot(oldest, tickets));
  const Signal serves = m.let("serves", moves & any(complete & member));
  const Signal last = m.let("last", beat == s.line_beats - 1);
  m.when(moves, [&] { valid.next(serves); });
  m.when(serves, [&] { beat.next(next_around(beat, s.line_beats)); });
  m.when(serves & last, [&] { oldest.next(next_around(oldest, tickets)); });
  complete.next((complete & ~only_if(serves & last, member)) |
                only_if(answer["valid"] & answer["last"], one_hot(answer["ticket"], tickets)));
  out.offer(valid, beats.read_next("served", serves, concat({oldest, beat}))
                       .with(m.stage("served", serves, {{"last", last}})));
}

// Whether a request that was queued `l2.latency` cycles ago has yet to be taken.
Signal any_has_travelled(Module& m, const Shape& s, int depth, const Signal& queued,
                         const Signal& taken) {
  const int cycles = s.config.l2.latency;
  const Signal travelling = m.reg("travelling", {.width = cycles, .reset = 0});
  travelling.next(concat({travelling.slice(0, cycles - 1), queued}));
  const Signal arrived = m.reg("arrived", {.width = count_bits(depth), .reset = 0});
  arrived.next(count_step(arrived, travelling[cycles - 1], taken));
  return any(arrived);
}

void join_crossbar(Module& m, const Shape& s, const Signal& core) {
  // The L1 sends at most every other cycle.
  const int depth = port_requests + s.config.l2.latency / 2;
  Layout head = errand_layout(s) +
                Layout{{"bank", s.l2_bank_bits}, {"set", s.l2_set_bits}, {"line", s.line_bits}};
  std::erase_if(head, [](const Field& field) { return field.name == "core"; });
  const Requests queue(m, s, head, depth);
  const Bundle& request = queue.arriving();
  const Signal updates = s.has_updates ? m.input("line_request_updates") : zeros(1);
  const Signal ticket = m.reg("next_ticket", {.width = s.ticket_bits, .reset = 0});
  m.when(request["valid"] & (updates | ~request["write"]),
         [&] { ticket.next(next_around(ticket, s.config.l1.mshrs)); });
  const L2Place place = l2_place_of(m, s, request["line"]);
  const Signal kind = mux(request["write"], AccessKind::store, constant(AccessKind::miss));
  queue.heads().push(
      request["valid"],
      request.with({{"kind", mux(updates, AccessKind::atomic, kind)},
                    {"ticket", ticket},
                    {"opcode", m.input("line_request_opcode", s.has_updates ? opcode_bits : 0)},
                    {"c", m.input("update_operand_c", s.has_updates ? word_bits : 0)},
                    {"bank", place.bank},
                    {"set", place.set}}));

  const Signal taken = m.let("taken", m.input("requests_taken", s.cores)[core]);
  const Signal valid = s.config.l2.latency == 0
                           ? queue.heads().holds_any()
                           : any_has_travelled(m, s, depth, request["valid"], taken);
  const Bundle offered =
      m.output("to_l2", l2_request_link(s),
               queue.offer(taken, queue.heads().head()["kind"] != AccessKind::miss)
                   .with({{"valid", valid}, {"core", core}}));
  count_writes(m, s, depth, request, offered.with({{"valid", taken}}));
  for (int k = 0; k < s.slots; ++k) {
    const std::string name = for_slot(k) + "event_crossbar_stalls";
    m.output(name, m.delay(name, offered["valid"] & ~taken & (offered["slot"] == k)));
  }
  reorder_answers(m, s);
}

}  // namespace

void core_port(Module& m, const Shape& s) {
  m.describe(
      "Core port: a core's end of the way to the L2, or to the memory arbiter if there is none. It "
      "queues the L1's misses, stores and atomics in one line, and collects the answers.\n\n"
      "Latency: one cycle out, and l2.latency. One cycle back, or from an L2 two after a line's "
      "last beat.\n"
      "Hazards: a fence, and the end of a kernel, wait for the writes that are counted here: until "
      "the L2 has taken them, or else until memory has answered.");
  (s.has_l2 ? join_crossbar : join_arbiter)(m, s, m.input("core_id", s.core_bits));
}

}  // namespace heddle::gen
