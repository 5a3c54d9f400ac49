#include "gen/uncore/units.h"

namespace heddle::gen {
namespace {

constexpr int most_operands = 8;

// Outputs the ways of the tags' set for which a request waits, and one that will change its line.
void search_places(Module& m, const Shape& s, const Bundle& found, const Signal& changes,
                   const Signal& comes, const Signal& goes) {
  const int count = s.config.l2.mshrs;
  const Signal in_use = m.reg("in_use", {.width = count, .reset = 0});
  const auto cursor = [&](const char* name, const Signal& advances) {
    Signal member = m.reg(name, {.width = count, .reset = 1});
    m.when(advances, [&] { member.next(concat({member.slice(0, count - 1), member[count - 1]})); });
    return member;
  };
  const Signal next_free = cursor("next_free", comes);
  const Signal oldest = cursor("oldest", goes);
  in_use.next((in_use | only_if(comes, next_free)) & ~only_if(goes, oldest));
  const auto keep = [&](const std::string& name, const Signal& value) {
    Planes planes;
    for (int bit = 0; bit < value.width(); ++bit) {
      const Signal& plane = planes.emplace_back(m.reg({name + "_bit", bit}, {count}));
      m.when(comes, [&] { plane.next((plane & ~next_free) | only_if(value[bit], next_free)); });
    }
    return planes;
  };
  const Signal of_set = m.let("of_set", matching(in_use, keep("set", found["set"]), found["set"]));
  const Planes ways = keep("way", found["way"]);
  const Signal changing = keep("changes", changes).front();
  std::vector<Signal> of_way;
  of_way.reserve(static_cast<size_t>(s.l2_ways));
  for (int way = 0; way < s.l2_ways; ++way)
    of_way.push_back(
        m.let({"of_way", way}, matching(of_set, ways, constant(found["way"].width(), way))));
  const auto ways_with = [&](const Signal& members) {
    return gather(s.l2_ways,
                  [&](int way) { return any(of_way[static_cast<size_t>(way)] & members); });
  };
  m.output("mshrs_awaited", ways_with(ones(count)));
  m.output("mshrs_changing", ways_with(changing));
}

// Gathers the beats of a line from memory, and holds it until `fills`.
Bundle collect_line(Module& m, const Shape& s, const Signal& fills) {
  const Bundle beat = m.input("memory_answer", answer_link(s));
  const Signal id = m.input("bank_id", beat["target"].width());
  const Signal valid = m.reg("arrived_valid", {.reset = 0});
  const Bundle line = m.regs("arrived", {{"failed", 1}, {"data", s.line_bytes * 8}});
  const Signal beats = m.reg("beats", {.width = index_bits(s.line_beats), .reset = 0});
  const Signal takes =
      m.output("takes_answer", beat["valid"] & (beat["target"] == id) & (~valid | fills));
  m.when(fills, [&] { valid.next(0); });
  m.when(takes, [&] {
    m.when_index(beats, s.line_beats,
                 [&](int at) { line["data"].part(at, s.bus_bits).next(beat["data"]); });
    beats.next(next_around(beats, s.line_beats));
    line["failed"].next(beat["error"]);
    valid.next(beat["last"]);
  });
  return line.with({{"valid", valid}});
}

}  // namespace

void l2_mshrs(Module& m, const Shape& s) {
  m.describe(
      "L2 MSHRs: the requests of a bank that wait for a line from memory, or behind one that does. "
      "Memory answers in order, so they form a queue, which hits pass.\n\n"
      "Latency: a request can go on in the cycle after it came. One that asked for a line takes a "
      "cycle to fill it in first.\n"
      "Hazards: no line is replaced while a request waits for it.");
  const int count = s.config.l2.mshrs;
  const Bundle request = m.input("request", payload(l2_request_link(s)));
  const Bundle found = m.input("found", l2_step_link(s));
  const Signal comes = m.input("waits");
  const Signal brings = m.let("brings", request["kind"] != AccessKind::miss);

  const Fifo waiting(
      m, "waiting",
      errand_layout(s) +
          Layout{{"way", found["way"].width()}, {"set", s.l2_set_bits}, {"fetches", 1}},
      count);
  const Fifo operands(m, "operands", operand_layout(s), std::min(count, most_operands));
  waiting.push(comes, request.with(found));
  operands.push(comes & brings, request);
  m.output("mshrs_have_room", waiting.has_room() & operands.has_room());
  m.output("mshrs_quiet", ~waiting.holds_any());

  const Bundle& head = waiting.head();
  const Signal is_filled = m.reg("is_filled", {.reset = 0});
  const Signal needs_line = m.let("needs_line", head["fetches"] & ~is_filled);
  const Signal fills = m.wire("fills");
  const Bundle arrived = collect_line(m, s, fills);
  fills.drive(waiting.holds_any() & needs_line & arrived["valid"]);
  const Signal goes = m.let("goes", waiting.holds_any() & ~needs_line & m.input("room_for_answer"));
  is_filled.next(fills | (is_filled & ~goes));
  waiting.pop(goes);
  operands.pop(goes & (head["kind"] != AccessKind::miss));
  search_places(m, s, found, brings | found["fetches"], comes, goes);

  m.output("resumed", l2_step_link(s),
           blank(l2_step_link(s))
               .with({{"valid", fills | goes},
                      {"way", head["way"]},
                      {"set", head["set"]},
                      {"performs", goes},
                      {"fills", fills},
                      {"failed", arrived["failed"]}}));
  m.output("resumed_errand", errand_layout(s), head);
  m.output("resumed_operand", operand_layout(s), operands.head());
  m.output("arrived_data", arrived["data"]);
}

}  // namespace heddle::gen
