#include "gen/dispatch/packet_reading.h"

namespace heddle::gen {
namespace {

enum class State : uint8_t { idle, packet, descriptor, measure, check, run, drain, settle };
constexpr int state_bits = 3;

}  // namespace

void packet_processor(Module& m, const Shape& s) {
  m.describe(
      "Packet processor: runs the AQL queue, one packet at a time. It reads the packet and the "
      "kernel's descriptor, checks that a work-group fits, and lets the dispatcher run. A fault or "
      "an abort resets the core; the packet then ends like any other.\n\n"
      "Latency: two memory reads and about a cycle for each warp before the first group.\n"
      "Hazards: a packet ends only when memory has answered every access and the counters have "
      "settled, so the host can read results at once.");
  const Bundle queue = m.input("queue", Layout{{"base", address_bits - 6},
                                               {"size", queue_index_bits},
                                               {"doorbell", queue_index_bits}});
  const Signal abort = m.input("abort");
  const Signal fault_recorded = m.input("fault_recorded");
  const Signal failed = m.let("failed", m.input("core_fault_valid") | m.input("bus_failed"));
  const Bundle beat = m.input("packet_beat", beat_link(s));
  const Signal request_ready = m.input("packet_request_ready");
  const Signal port_idle = m.input("port_idle");
  const Signal groups_done = m.input("groups_done");
  const Signal counters_settled = m.input("counters_settled");

  const Signal state = m.reg("state", {.width = state_bits, .reset = 0});
  const auto is = [&](const Label& candidate) { return state == candidate; };
  const Signal read_index =
      m.output("read_index", m.reg("read_index", {.width = queue_index_bits, .reset = 0}));
  const Signal aborted = m.reg("aborted", {.reset = 0});
  const Signal requesting = m.reg("requesting", {.reset = 0});
  const Signal queued = m.let("queued", read_index != queue["doorbell"]);
  const Signal begins =
      m.output("packet_begins", is(named<State::idle>()) & queued & ~fault_recorded & ~aborted);

  const Signal beats = m.reg("beats", {index_bits(int{sizeof(DispatchPacket)} / s.bus_bytes)});
  m.when(begins, [&] { beats.next(0); }).else_when(beat["valid"], [&] {
    beats.next(next_around(beats, 1 << beats.width()));
  });
  const Bundle packet = capture(m, s, "packet", is(named<State::packet>()) & beat["valid"], beats,
                                beat["data"], packet_fields());
  const Bundle descriptor =
      capture(m, s, "descriptor", is(named<State::descriptor>()) & beat["valid"], beats,
              beat["data"], descriptor_fields(s));
  const Bundle addresses = aligned_addresses(m, packet);
  const Signal& object = addresses["object"];
  const Signal in_ring = m.stage(
      "ring", begins,
      {{"place",
        queue["base"] + (read_index & (queue["size"] - 1)).resize(address_bits - 6)}})["place"];
  m.output("packet_request", block_request_link(),
           {{"valid", requesting},
            {"address", mux(is(named<State::descriptor>()), object, concat({in_ring, zeros(6)}))}});

  const Signal measuring = m.let("measuring", is(named<State::measure>()));
  const Needs needs = measure(m, s, begins, measuring, packet, descriptor);
  const Signal private_base = concat({m.input("private_base", address_bits - 8), zeros(8)});
  m.output("dispatch", dispatch_link(s),
           needs.dispatch.with(addresses).with({{"private_base", private_base}}));
  const Signal code_base = m.stage("code", measuring, {{"base", object + code_alignment}})["base"];
  m.output("kernel", kernel_link(s),
           segments_of(s, packet, descriptor, addresses).with({{"code_base", code_base}}));

  const Signal refusal =
      m.output("packet_fault", m.reg("packet_fault", {.width = fault_bits, .reset = 0}));
  const Signal ended = m.output("packet_ended", m.reg("packet_ended", {.reset = 0}));
  const Signal core_reset = m.output("core_reset", m.reg("core_reset", {.reset = 1}));
  const Signal last_beat = m.let("last_beat", beat["valid"] & beat["last"]);
  m.comment("A request that the core made as it was reset reaches the port a cycle later.");
  const Signal was_reset = m.delay("was_reset", core_reset);
  const Signal active = m.let("active", ~is(named<State::idle>()) & ~is(named<State::drain>()) &
                                            ~is(named<State::settle>()));
  const auto go = [&](const Label& next) { state.next(next); };
  const auto stop = [&] {
    go(named<State::drain>());
    core_reset.next(1);
    requesting.next(0);
  };
  refusal.next(0);
  ended.next(0);
  m.when(request_ready, [&] { requesting.next(0); });
  m.when(active & (failed | aborted), stop)
      .else_when(is(named<State::run>()), [&] { m.when(groups_done, stop); })
      .else_when(begins,
                 [&] {
                   go(named<State::packet>());
                   requesting.next(1);
                   core_reset.next(0);
                 })
      .else_when(is(named<State::idle>()) & aborted,
                 [&] {
                   read_index.next(queue["doorbell"]);
                   aborted.next(0);
                 })
      .else_when(is(named<State::packet>()) & last_beat,
                 [&] {
                   go(named<State::descriptor>());
                   requesting.next(1);
                 })
      .else_when(is(named<State::descriptor>()) & last_beat, [&] { go(named<State::measure>()); })
      .else_when(measuring & needs.measured,
                 [&] {
                   go(named<State::check>());
                   m.when(needs.too_large, [&] { refusal.next(named<Fault::group_too_large>()); });
                   m.when(needs.malformed, [&] { refusal.next(named<Fault::bad_packet>()); });
                 })
      .else_when(is(named<State::check>()),
                 [&] { m.when(any(refusal), stop).otherwise([&] { go(named<State::run>()); }); })
      .else_when(is(named<State::drain>()) & was_reset & port_idle,
                 [&] { go(named<State::settle>()); })
      .else_when(is(named<State::settle>()) & counters_settled, [&] {
        go(named<State::idle>());
        read_index.next(read_index + 1);
        ended.next(1);
      });
  m.when(abort, [&] { aborted.next(1); });

  m.output("dispatch_runs", is(named<State::run>()));
  m.output("counting", active | is(named<State::drain>()));
  m.output("busy", queued | aborted | ~is(named<State::idle>()));
}

}  // namespace heddle::gen
