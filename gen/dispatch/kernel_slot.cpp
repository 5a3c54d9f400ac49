#include "gen/dispatch/grid_walk.h"
#include "gen/links/port_registers.h"

namespace heddle::gen {
namespace {

enum class Life : uint8_t { idle, admitted, cut, offer, drain, signal, signalled, settle };
constexpr int life_bits = 3;

// Keeps the first fault, and returns whether the kernel is dying.
Signal record_death(Module& m, const Shape& s, const Signal& begins, const Signal& ends,
                    const Signal& aborted) {
  const Signal id = m.wire("slot_id", s.slot_bits);
  const Signal dying = m.output("dying", m.reg("dying", {.reset = 0}));
  const Bundle status = port_registers(m, "status", slot_status_layout(s));
  m.output("status", status.layout(), status);
  m.output("faulted", any(status["cause"]));
  const Bundle fault = status.without("start_cycle");
  m.when(m.input("faults_cleared", s.slots)[id], [&] { fault["cause"].next(0); });
  m.when(aborted, [&] { dying.next(1); });
  for (int c = s.cores; c >= 0; --c) {
    const Bundle raised = m.input(c == s.cores ? "memory_fault" : core_prefix(c) + "fault",
                                  fault_link(s, s.core_warp_bits));
    m.when(raised["valid"] & ~dying, [&] {
      fault.next(raised);
      dying.next(1);
    });
  }
  m.when(begins, [&] {
    const Signal refusal = m.input("admit_refusal", fault_bits);
    fault.next(blank(fault.layout())
                   .with({{"cause", refusal},
                          {"slot", only_if(any(refusal), id)},
                          {"address", m.input("admit_address", address_bits)}}));
    dying.next(any(refusal));
    status["start_cycle"].next(m.input("clock", 64));
  });
  m.when(ends, [&] { dying.next(0); });
  return dying;
}

}  // namespace

void kernel_slot(Module& m, const Shape& s) {
  m.describe(
      "Kernel slot: holds a packet from its admission to its end. It walks the grid and hands each "
      "work-group to one of the cores that ask, by turns. After a fault or an abort the kernel is "
      "dying: no more groups start, and the cores end its warps.\n\n"
      "Latency: a group every other cycle.\n"
      "Hazards: the completion signal is lowered only when memory has answered every write, and "
      "the packet ends only when it has answered that one too and the counters have settled.");
  const Signal id = m.input("slot_id", s.slot_bits);
  const Signal begins = m.output("packet_begins", m.input("admit_slots", s.slots)[id]);
  const Signal ends = m.let("ends", m.input("kernels_ending", s.slots)[id]);
  const auto take = [&](const std::string& name, const Layout& layout) {
    return m.stage(name, begins, m.input("admit_" + name, layout));
  };
  const Bundle dispatch = take("dispatch", dispatch_link(s));
  m.output("dispatch", dispatch_link(s), dispatch);
  m.output("segments", segments_layout(s), take("segments", segments_layout(s)));
  m.output("needs", needs_layout(s), take("needs", needs_layout(s)));
  const Bundle packet = port_registers(m, "packet", packet_layout(s));
  m.when(begins, [&] { packet.next(m.input("admit_packet", packet_layout(s))); });
  m.output("packet", {{"queue", s.queue_bits}, {"number", queue_index_bits}}, packet);

  const Signal life = m.reg("life", {.width = life_bits, .reset = 0});
  const auto is = [&](const Label& candidate) { return life == candidate; };
  const auto go = [&](const Label& next) { life.next(next); };
  const Signal running = m.output("running", ~is(named<Life::idle>()));
  const Signal dying = record_death(
      m, s, begins, ends, running & m.input("queues_aborting", s.queues)[packet["queue"]]);
  const Signal walking = m.let("walking", is(named<Life::cut>()) | is(named<Life::offer>()));
  const Signal has_groups =
      m.output("has_groups", packet["is_kernel"] & (walking | is(named<Life::admitted>())));
  m.output("dispatching", walking);
  m.output("claiming", packet["is_kernel"] & running);

  const Bundle group = m.regs("offer", work_group_layout(s));
  m.output("offer", group.layout(), group);
  const GridWalk walk(m, dispatch, group);
  const Signal asking =
      m.let("asking", only_if(is(named<Life::offer>()) & ~dying, m.input("asked_by", s.cores)));
  m.output("granted_to", round_robin(m, "granted_to", asking, any(asking)));
  m.output("event_groups", m.delay("event_groups", any(asking)));

  const Bundle done =
      m.input("write_done", Layout{{"valid", 1}, {"is_signal", 1}, {"slot", s.slot_bits}});
  m.when(begins, [&] { go(named<Life::admitted>()); })
      .else_when((walking | is(named<Life::admitted>())) & (dying | ~has_groups),
                 [&] { go(named<Life::drain>()); })
      .else_when(is(named<Life::admitted>()) & m.input("packets_quiet"),
                 [&] {
                   walk.rewind();
                   go(named<Life::cut>());
                 })
      .else_when(is(named<Life::cut>()),
                 [&] {
                   walk.cut();
                   go(named<Life::offer>());
                 })
      .else_when(any(asking),
                 [&] {
                   walk.step();
                   life.next(mux(walk.is_last(), named<Life::drain>(),
                                 constant(life_bits, named<Life::cut>())));
                 })
      .else_when(is(named<Life::drain>()) & ~m.input("at_work"),
                 [&] {
                   life.next(mux(packet["signals"], named<Life::signal>(),
                                 constant(life_bits, named<Life::settle>())));
                 })
      .else_when(m.input("signals_taken", s.slots)[id], [&] { go(named<Life::signalled>()); })
      .else_when((done["valid"] & done["is_signal"] & (done["slot"] == id)) |
                     m.input("signals_failed", s.slots)[id],
                 [&] { go(named<Life::settle>()); })
      .else_when(ends, [&] { go(named<Life::idle>()); });
  m.output("signal_valid", is(named<Life::signal>()));
  m.output("signal_word", packet["signal_word"]);
  m.output("counting", running & ~is(named<Life::settle>()));
  m.output("settled", is(named<Life::settle>()) & m.input("counters_settled"));
}

}  // namespace heddle::gen
