#include "gen/uncore/register_map.h"

namespace heddle::gen {
namespace {

// Keeps the first fault, and returns whether there is one.
Signal record_fault(Module& m, const Shape& s, RegisterMap& map) {
  const Bundle core = m.input("core_fault", fault_link(s, s.core_warp_bits));
  const Signal refusal = m.input("packet_fault", fault_bits);
  const Signal bus_failed = m.input("bus_failed");
  const Signal bus_address = m.input("bus_error_address", address_bits);

  const Signal cause = m.reg("fault_cause", {.width = fault_bits, .reset = 0});
  const Signal pc = m.reg("fault_pc", {.width = pc_bits, .reset = 0});
  const Signal address = m.reg("fault_address", {.width = address_bits, .reset = 0});
  const Signal source = m.reg("fault_source", {.width = word_bits, .reset = 0});
  m.when((cause == 0) & (core["valid"] | bus_failed | any(refusal)), [&] {
     cause.next(
         mux(core["valid"], core["cause"], mux(bus_failed, named<Fault::bus_error>(), refusal)));
     pc.next(only_if(core["valid"], core["pc"]));
     address.next(mux(core["valid"], core["address"], only_if(bus_failed, bus_address)));
     source.next(only_if(core["valid"], concat({core["slot"].resize(8), core["core"].resize(8),
                                                core["warp"].resize(8), core["lane"].resize(8)})));
   }).else_when(map.lowest_byte_written(Register::fault_cause), [&] { cause.next(0); });
  map.show(Register::fault_cause, cause);
  map.show(Register::fault_pc, pc);
  map.show(Register::fault_address, address);
  map.show(Register::fault_source, source);
  return m.output("fault_recorded", any(cause));
}

}  // namespace

void control_registers(Module& m, const Shape& s) {
  m.describe(
      "Control registers: the AXI4-Lite port. A write changes the bytes that it has "
      "strobes for.\n\n"
      "Latency: two cycles for a write and three for a read, one of each at a time. A counter is "
      "read when its turn comes.\n"
      "Hazards: the halves of a 64-bit value that is changing are read at different times.");
  RegisterMap map(m, s);
  map.hold_bases();
  map.setting(Register::queue_base, "queue_base", 6, address_bits - 6);
  map.setting(Register::queue_size, "queue_size", 0, queue_index_bits, 1);
  map.setting(Register::doorbell, "queue_doorbell", 0, queue_index_bits);
  map.hold_scheduling();
  m.output("abort", m.delay("abort", map.ones_written(Register::control, 1)));

  const Signal faulted = record_fault(m, s, map);
  map.show(Register::status, concat({faulted, m.input("busy")}));
  map.show(Register::read_index, m.input("read_index", queue_index_bits));
  map.interrupt();
  map.show_warp(m.input("debug", probe_link(s)));

  const Signal clock = map.count_cycles();
  const Signal start_cycle = m.reg("start_cycle", {.width = 64, .reset = 0});
  m.when(m.input("packet_begins"), [&] { start_cycle.next(clock); });
  map.show(Register::start_cycle_low, start_cycle);
  map.show(Register::start_cycle_high, start_cycle.from(32));
  map.answer_reads();
}

}  // namespace heddle::gen
