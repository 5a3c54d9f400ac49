#include "gen/uncore/units.h"

namespace heddle::gen {
namespace {

// A beat on the bus, for the counters of `slot`.
struct Beat {
  Signal valid;
  Signal slot;
};

void count_beats(Module& m, const Shape& s, const std::string& event,
                 const std::vector<Beat>& beats) {
  for (int k = 0; k < s.slots; ++k) {
    Signal counts = zeros(1);
    for (const Beat& beat : beats) counts = counts | (beat.valid & (beat.slot == k));
    m.output(for_slot(k) + event, m.delay(for_slot(k) + event, counts));
  }
}

}  // namespace

void memory_accounts(Module& m, const Shape& s) {
  m.describe(
      "Memory accounts: watches the memory port, and remembers whose each read and write is. So a "
      "beat is counted for its kernel, and an error ends that kernel alone.\n\n"
      "Latency: one cycle. Hazards: none; memory answers each kind of request in order.");
  const Bundle request =
      m.input("line_request",
              Layout{{"valid", 1}, {"write", 1}, {"core", s.core_bits}, {"slot", s.slot_bits}});
  const Bundle atomic = m.input("atomic_answer", atomic_answer_link(s));
  const auto beat_of = [&](const char* name) {
    return m.input(name, Layout{{"valid", 1}, {"last", 1}, {"error", 1}});
  };
  const auto fault = [&](const Signal& valid, const Bundle& owner, const Signal& line) {
    return bus_fault(s, valid, owner["core"], owner["slot"],
                     concat({line, zeros(s.line_offset_bits)}));
  };

  const Bundle code = m.input("code_request", code_request_link(s));
  const Bundle code_beat = beat_of("code_beat");
  const Fifo fetchers(m, "fetchers", payload(code_request_link(s)), s.cores);
  fetchers.push(code["valid"] & m.input("code_request_ready"), code);
  fetchers.pop(code_beat["valid"] & code_beat["last"]);
  const Bundle& fetcher = fetchers.head();
  m.output("code_beat_core", fetcher["core"]);

  const Bundle line_beat = beat_of("line_beat");
  const Signal line_moves = m.let("line_moves", line_beat["valid"] & m.input("line_beat_ready"));
  const Fifo readers(m, "readers", {{"slot", s.slot_bits}}, most_line_reads(s));
  readers.push(request["valid"] & ~request["write"], request);
  readers.pop(line_moves & line_beat["last"]);

  constexpr int unsent = 8;  // More writes than the port can queue.
  const Signal writes = m.let(
      "writes", (request["valid"] & request["write"]) | (atomic["valid"] & ~atomic["failed"]));
  const Bundle writer =
      mux(atomic["valid"], atomic.only({{"core", s.core_bits}, {"slot", s.slot_bits}}), request)
          .with({{"is_signal",
                  s.signals ? atomic["valid"] & m.input("atomic_is_signal") : zeros(1)}});
  const Signal answered = m.input("write_answered");
  Layout owner = payload(write_done_link(s));
  if (!s.signals)
    std::erase_if(owner, [](const Field& field) { return field.name == "is_signal"; });
  const Fifo writers(m, "writers", owner, s.config.axi.writes + unsent);
  writers.push(writes, writer);
  writers.pop(answered);
  if (s.signals)
    m.output("write_done", write_done_link(s), writers.head().with({{"valid", answered}}));
  const Signal wrote = m.input("event_bytes_written");
  const Fifo streams(m, "streams", {{"slot", s.slot_bits}}, unsent);
  streams.push(writes, writer);
  streams.pop(wrote & m.input("port_wrote_last"));

  sort_faults(
      m, s, "memory_",
      {fault(atomic["failed"], atomic, atomic["line"]),
       bus_fault(s, code_beat["valid"] & code_beat["error"], fetcher["core"], fetcher["slot"],
                 fetcher["address"]),
       fault(m.input("write_failed"), writers.head(), m.input("writes_oldest_line", s.line_bits))});
  std::vector<Beat> read{{line_moves, readers.head()["slot"]},
                         {code_beat["valid"], fetcher["slot"]},
                         {m.input("own_beat_valid"), atomic["slot"]}};
  // Only then does a packet have its slot while it is being read.
  if (!s.signals) read.push_back({m.input("packet_beat_valid"), Signal()});
  count_beats(m, s, "event_bytes_read", read);
  count_beats(m, s, "event_bytes_written", {{wrote, streams.head()["slot"]}});
}

}  // namespace heddle::gen
