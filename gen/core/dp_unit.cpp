#include "gen/core/units.h"
#include "gen/links/opcodes.h"

namespace heddle::gen {

void dp_unit(Module& m, const Shape& s) {
  m.describe(
      "DP unit: adds and multiplies doubles. It is narrower than a warp, and takes the lanes in "
      "beats.\n\n"
      "Latency: a beat each cycle, five cycles in the lanes and three in the queues round them. "
      "The result is two writes, the low words first.\n"
      "Hazards: none. The lanes never stall, since the scheduler grants only as many instructions "
      "as each queue can hold.");
  const int width = std::min(s.config.core.double_lanes, s.lanes);
  const int beats = s.lanes / width;
  const Bundle execute = m.input("execute", execute_link(s));
  const StreamOut result(m, "dp_result", result_link(s, s.warp_bits));

  Bundle operands =
      m.stage("low", execute["early_words"],
              {{"a_low", execute["a"]}, {"b_low", execute["b"]}, {"c_low", execute["c"]}});
  operands = operands.with(execute.only(
      {{"opcode", opcode_bits}, {"a", s.data_bits}, {"b", s.data_bits}, {"c", s.data_bits}}));
  const Fifo waiting(m, "waiting", operands.layout(), dp_places);
  const Fifo owners(m, "owners",
                    {{"slot", s.slot_bits},
                     {"warp", s.warp_bits},
                     {"d", register_bits},
                     {"entry", s.entry_bits},
                     {"mask", s.lanes}},
                    dp_places);
  waiting.push(execute["dp"], operands);
  owners.push(execute["dp"], execute);

  m.comment("Feed the lanes.");
  const Signal& feeds = waiting.holds_any();
  const Signal fed = m.reg("beats_fed", {.width = index_bits(beats), .reset = 0});
  m.when(feeds, [&] { fed.next(next_around(fed, beats)); });
  waiting.pop(feeds & (fed == beats - 1));
  for (int i = 0; i < width; ++i) {
    const Name lane("lane", i);
    const Signal number = concat({fed, constant(index_bits(width), i)});
    const auto word = [&](const std::string& name) {
      return waiting.head()[name].part(number, word_bits);
    };
    m.wire(lane.dot("valid")).drive(feeds);
    m.wire(lane.dot("opcode"), opcode_bits).drive(waiting.head()["opcode"]);
    for (const std::string source : {"a", "b", "c"}) {
      m.wire(lane.dot(source), 64).drive(concat({word(source), word(source + "_low")}));
    }
    m.instance("u_" + lane, "dp_lane", dp_lane, {.prefix = lane + "_"});
  }

  m.comment("Collect the beats. The lanes run in step, so the first speaks for all.");
  const Signal arrives = m.wire("lane_0_done");
  const Signal collected = m.reg("beats_collected", {.width = index_bits(beats), .reset = 0});
  const Bundle sums = m.regs("sums", {{"low", s.data_bits}, {"high", s.data_bits}});
  m.when(arrives, [&] {
    collected.next(next_around(collected, beats));
    m.when_index(collected, beats, [&](int beat) {
      for (int i = 0; i < width; ++i) {
        const Signal sum = m.wire(Name("lane", i).dot("result"), 64);
        sums["low"].part(beat * width + i, word_bits).next(sum.part(0, word_bits));
        sums["high"].part(beat * width + i, word_bits).next(sum.part(1, word_bits));
      }
    });
  });
  const Fifo finished(m, "finished", sums.layout(), dp_places);
  finished.push(m.delay("complete", arrives & (collected == beats - 1)), sums);

  const Signal is_high = m.reg("offers_high_words", {.reset = 0});
  const Signal taken = m.let("taken", finished.holds_any() & result.ready());
  is_high.next(is_high ^ taken);
  finished.pop(taken & is_high);
  owners.pop(taken & is_high);
  result.offer(finished.holds_any(),
               owners.head().with(
                   {{"d", owners.head()["d"] | is_high.resize(register_bits)},
                    {"last", is_high},
                    {"writes", ones(1)},
                    {"data", mux(is_high, finished.head()["high"], finished.head()["low"])}}));
  m.output("dp_freed", m.delay("dp_freed", taken & is_high));
}

}  // namespace heddle::gen
