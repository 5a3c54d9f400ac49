#include "gen/memory/units.h"

namespace heddle::gen {

void write_tracker(Module& m, const Shape& s) {
  m.describe(
      "Write tracker: the lines with a write that memory has not answered. AXI lets a read "
      "overtake "
      "a write, so the memory port holds back reads of these lines. All writes have one id, and "
      "are "
      "answered in order.\n\n"
      "Latency: none for the search; a write is known from the cycle after it is sent.\n"
      "Hazards: none.");
  const int count = s.config.axi.writes;
  const Bundle order = m.input("order", Layout{{"valid", 1}, {"line", s.line_bits}});
  const Signal sent = m.input("write_sent");
  const Signal answered = m.input("write_answered");

  const Signal in_use = m.reg("in_use", {.width = count, .reset = 0});
  const Signal newest = m.reg("next_free", {.width = index_bits(count), .reset = 0});
  const Signal oldest = m.reg("oldest", {.width = index_bits(count), .reset = 0});
  m.comment(
      "The lines are kept twice: in registers to be searched, and in a RAM to name a bus error.");
  const Ram lines = m.ram("lines", {.width = s.line_bits, .depth = count});
  std::vector<Signal> written;
  written.reserve(static_cast<size_t>(count));
  for (int i = 0; i < count; ++i) written.push_back(m.reg({"line", i}, {s.line_bits}));

  m.when(sent, [&] {
    lines[newest].next(order["line"]);
    m.when_index(newest, count,
                 [&](int i) { written[static_cast<size_t>(i)].next(order["line"]); });
    newest.next(next_around(newest, count));
  });
  m.when(answered, [&] { oldest.next(next_around(oldest, count)); });
  in_use.next((in_use | only_if(sent, one_hot(newest, count))) &
              ~only_if(answered, one_hot(oldest, count)));

  const Signal matching = m.let(
      "matching", only_if(order["valid"], in_use & gather(count, [&](int i) {
                                            return written[static_cast<size_t>(i)] == order["line"];
                                          })));
  m.output("writes_cover_order", any(matching));
  m.output("writes_full", all(in_use));
  m.output("writes_idle", none(in_use));
  m.output("writes_oldest_line", lines[oldest]);
}

}  // namespace heddle::gen
