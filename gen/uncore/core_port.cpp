#include "gen/uncore/units.h"

namespace heddle::gen {
namespace {

constexpr int port_requests = 4;

// Each slot's stores and atomics that memory has yet to answer.
Signal count_writes(Module& m, const Shape& s, const Signal& core, const Signal& begins,
                    const Signal& slot) {
  const Bundle done = m.input("write_done", write_done_link(s));
  const Signal ends =
      m.let("write_ends", done["valid"] & ~done["is_signal"] & (done["core"] == core));
  return gather(s.slots, [&](int k) {
    const Signal count =
        m.reg(slot_prefix(k) + "writes",
              {.width = count_bits(s.config.axi.writes + s.l2_banks + 16), .reset = 0});
    m.when(begins | ends, [&] {
      count.next(count_step(count, begins & (slot == k), ends & (done["slot"] == k)));
    });
    return any(count);
  });
}

// The L1 expects its lines in the order of its misses, whichever banks have them.
void gather_answers(Module& m, const Shape& s, const Signal& core, const Signal& asks,
                    const Signal& asked_bank) {
  std::vector<Bundle> answers;
  answers.reserve(static_cast<size_t>(s.l2_banks));
  for (int b = 0; b < s.l2_banks; ++b)
    answers.push_back(m.input(bank_prefix(b) + "answer", answer_link(s, s.cores)));
  const Fifo beats(m, "beats", payload(beat_link(s)), 2);
  std::optional<Fifo> awaited;
  if (s.l2_banks > 1) {
    awaited.emplace(m, "awaited", Layout{{"bank", s.l2_bank_bits}}, s.config.l1.mshrs)
        .push(asks, {{"bank", asked_bank}});
  }
  const Signal bank = awaited ? awaited->head()["bank"] : Signal();
  const Signal room = awaited ? beats.has_room() & awaited->holds_any() : beats.has_room();
  const Signal takes =
      m.output("takes_answer", gather(s.l2_banks, [&](int b) {
                 const Bundle& answer = answers[static_cast<size_t>(b)];
                 return room & (bank == b) & answer["valid"] & (answer["target"] == core);
               }));
  Bundle answer = answers.front();
  for (int b = 1; b < s.l2_banks; ++b)
    answer = mux(takes[b], answers[static_cast<size_t>(b)], answer);
  beats.push(any(takes), answer);
  if (awaited) awaited->pop(any(takes) & answer["last"]);
  const StreamOut out(m, "line_beat", beat_link(s));
  beats.pop(beats.holds_any() & out.ready());
  out.offer(beats.holds_any(), beats.head());
}

}  // namespace

void core_port(Module& m, const Shape& s) {
  m.describe(
      "Core port: a core's end of the crossbar. It queues the L1's misses, stores and atomics in "
      "one line, offers each to its bank, and collects the answers. An atomic queues only a token; "
      "the memory arbiter reads the operands from the core.\n\n"
      "Latency: one cycle each way.\n"
      "Hazards: a fence, and the end of a kernel, wait until memory has answered the writes that "
      "are counted here.");
  const Signal core = m.input("core_id", s.core_bits);
  const StreamIn request(m, "line_request", line_request_link(s));
  const Bundle atomic =
      m.input("atomic", Layout{{"valid", 1}, {"slot", s.slot_bits}, {"word", address_bits - 2}});
  const Bundle result = m.input("atomic_result", atomic_answer_link(s));
  const Signal accepted = m.output("atomic_ready", m.input("atomics_accepted", s.cores)[core]);
  const Signal answered =
      m.output("atomic_answer_valid", result["valid"] & (result["core"] == core));
  m.output("atomic_answer_value", result["value"]);
  const Signal taken = m.let("taken", any_of(s.l2_banks, [&](int b) {
                               return m.input(bank_prefix(b) + "takes", s.cores)[core];
                             }));

  const Fifo requests(m, "requests",
                      {{"kind", access_kind_bits},
                       {"slot", s.slot_bits},
                       {"bank", s.l2_bank_bits},
                       {"line", s.line_bits}},
                      port_requests);
  const Fifo lines(m, "lines", {{"data", s.line_bytes * 8}}, port_requests);
  const Fifo strobes(m, "strobes", {{"strobes", s.line_bytes}}, port_requests);
  request.accept_if(requests.has_room());
  const Signal has_token = m.reg("has_token", {.reset = 0});
  const Signal queues_token =
      m.let("queues_token", atomic["valid"] & ~has_token & requests.has_room());
  has_token.next((has_token | queues_token) & ~accepted);

  const Signal line = m.let(
      "line", mux(request["valid"], request["line"], atomic["word"].from(s.line_offset_bits - 2)));
  const Signal slot = m.let("slot", mux(request["valid"], request["slot"], atomic["slot"]));
  const Signal kind =
      mux(request["valid"], mux(request["write"], AccessKind::store, constant(AccessKind::miss)),
          AccessKind::atomic);
  requests.push(
      request["valid"] | queues_token,
      {{"kind", kind}, {"slot", slot}, {"bank", folded(line, s.l2_bank_bits)}, {"line", line}});
  requests.pop(taken);
  const Bundle& head = requests.head();
  const Signal stores = m.let("stores", request["valid"] & request["write"]);
  for (const Fifo* queue : {&lines, &strobes}) {
    queue->push(stores, request);
    queue->pop(taken & (head["kind"] == AccessKind::store));
  }
  m.output("outgoing", outgoing_link(s),
           head.with(lines.head())
               .with(strobes.head())
               .with({{"valid", requests.holds_any()}, {"core", core}}));

  const Signal writing = m.output(
      "slots_writing", count_writes(m, s, core, stores | (answered & ~result["failed"]), slot));
  m.output("port_data_idle", none(writing));
  gather_answers(m, s, core, taken & (head["kind"] == AccessKind::miss), head["bank"]);
}

}  // namespace heddle::gen
