#include "gen/memory/line_ring.h"
#include "gen/uncore/units.h"

namespace heddle::gen {

void write_tracker(Module& m, const Shape& s) {
  m.describe(
      "Write tracker: the lines with a write that memory has not answered. AXI lets a read "
      "overtake a write, so the memory port holds back reads of these lines. All writes have one "
      "id, and are answered in order.\n\n"
      "Latency: one cycle for the search; a write is known from the cycle after it is sent.\n"
      "Hazards: none.");

  const Bundle order = m.input("order", Layout{{"valid", 1}, {"line", s.line_bits}});
  const Signal sent = m.input("write_sent");
  const Signal answered = m.input("write_answered");

  const LineRing ring(m, s, s.config.axi.writes);
  m.when(sent, [&] { ring.prepare(order["line"]); });
  ring.update(sent, answered);
  m.comment("The order holds still while it is valid, and is invalid for a cycle before the next.");
  const Signal clear = m.output("order_is_clear", m.reg("order_is_clear", {.reset = 0}));
  m.when(order["valid"], [&] { clear.next(none(ring.search(order["line"]))); }).otherwise([&] {
    clear.next(0);
  });
  m.output("writes_full", ring.is_full());
  m.output("writes_idle", ring.is_empty());
  m.output("writes_oldest_line", ring.oldest_line());
}

}  // namespace heddle::gen
