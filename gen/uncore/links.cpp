#include "gen/uncore/units.h"

namespace heddle::gen {

std::string bank_prefix(int bank) { return "b" + std::to_string(bank) + "_"; }

std::string channel_prefix(const Shape& s, int channel) {
  return s.has_l2 ? "m" + std::to_string(channel) + "_" : "";
}

int arbiter_sources(const Shape& s) { return s.has_l2 ? s.channel_banks : s.cores; }

int most_line_reads(const Shape& s) {
  return std::min(arbiter_sources(s) * (s.has_l2 ? s.config.l2.mshrs : s.config.l1.mshrs), 64);
}

Layout outgoing_link(const Shape& s) {
  return typed("outgoing", Layout{{"valid", 1},
                                  {"kind", access_kind_bits},
                                  {"core", s.core_bits},
                                  {"slot", s.slot_bits},
                                  {"line", s.line_bits}} +
                               operand_layout(s));
}

Layout answer_link(const Shape& s) {
  return typed("answer", beat_link(s) + Layout{{"target", index_bits(arbiter_sources(s))}});
}

Layout write_done_link(const Shape& s) {
  return typed("write_done",
               {{"valid", 1}, {"is_signal", 1}, {"core", s.core_bits}, {"slot", s.slot_bits}});
}

Layout errand_layout(const Shape& s) {
  return {{"kind", access_kind_bits},
          {"core", s.core_bits},
          {"slot", s.slot_bits},
          {"ticket", s.ticket_bits},
          {"opcode", s.has_updates ? opcode_bits : 0},
          {"c", s.has_updates ? word_bits : 0}};
}

Layout operand_layout(const Shape& s) {
  return {{"data", s.line_bytes * 8}, {"strobes", s.line_bytes}};
}

Layout l2_request_link(const Shape& s) {
  return typed(
      "l2_request",
      Layout{
          {"valid", 1}, {"bank", s.l2_bank_bits}, {"set", s.l2_set_bits}, {"line", s.line_bits}} +
          errand_layout(s) + operand_layout(s));
}

Layout l2_answer_link(const Shape& s) {
  return typed("l2_answer", beat_link(s) + Layout{{"core", s.core_bits},
                                                  {"ticket", s.ticket_bits},
                                                  {"beat", index_bits(s.line_beats)}});
}

Layout l2_step_link(const Shape& s) {
  return typed("l2_step", {{"valid", 1},
                           {"way", index_bits(s.l2_ways)},
                           {"set", s.l2_set_bits},
                           {"writes_back", 1},
                           {"old_line", s.line_bits},
                           {"clears", 1},
                           {"performs", 1},
                           {"fills", 1},
                           {"failed", 1},
                           {"fetches", 1},
                           {"line", s.line_bits}});
}

Layout sweep_link() {
  return typed("sweep",
               {{"pauses", 1}, {"begins", 1}, {"cleans", 1}, {"drops_all", 1}, {"drops_range", 1}});
}

L2Place l2_place_of(Module& m, const Shape& s, const Signal& line) {
  const int within = index_bits(master_interleave) - s.line_offset_bits;
  const Division piece = divide(m, "piece", line.from(within), s.channels);
  const Signal in_channel = m.let("in_channel", concat({piece.quotient, line.slice(0, within)}));
  const auto above = [&](int bits) { return in_channel.from(bits).resize(in_channel.width()); };
  m.comment("Mixing in higher bits spreads strides of a power of two over the banks and sets.");
  const Signal mixed = m.let("mixed", in_channel ^ above(3) ^ above(7) ^ above(12));
  const Division row = divide(m, "row", mixed, s.channel_banks);
  const Signal first = s.channels == 1 ? zeros(s.l2_bank_bits)
                                       : piece.remainder.resize(s.l2_bank_bits) * s.channel_banks;
  return {first + row.remainder.resize(s.l2_bank_bits), row.quotient.resize(s.l2_set_bits)};
}

Taken take_by_turns(Module& m, const Name& name, const std::vector<Bundle>& offers,
                    const Signal& offered) {
  const Signal turn = round_robin(m, name.dot("turn"), offered, any(offered));
  const Bundle held = m.regs(name, payload(offers.front().layout()));
  m.when(any(offered), [&] {
    m.when_index(m.let(name.dot("turn_index"), index_of(turn)), offered.width(),
                 [&](int source) { held.next(offers[static_cast<size_t>(source)]); });
  });
  return {turn, held};
}

void trace_order(Module& m, const Shape& s, const Name& name, const Signal& took,
                 const Bundle& held) {
  const Bundle record{{"valid", m.delay(name.dot("valid"), took)},
                      {"core", held["core"]},
                      {"slot", held["slot"]},
                      {"kind", held["kind"]},
                      {"address", concat({held["line"], zeros(s.line_offset_bits)})}};
  m.output(name, record.layout(), record);
}

}  // namespace heddle::gen
