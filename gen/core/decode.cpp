#include "gen/core/units.h"

namespace heddle::gen {

namespace {

// Makes `fields` name the first register of a result, and those of the sources that are read last.
Bundle with_tuples(Module& m, const Shape& s, const Bundle& fields) {
  using Row = const InstructionRow&;
  const auto column = [&](const std::string& name, int width, const auto& value) {
    return m.let(name,
                 decode_column(s, name + "_of", fields["opcode"], width, [&](Row row) -> uint64_t {
                   return s.target.has(row) ? value(row) : 0U;
                 }));
  };
  const Signal span = column("span", s.span_bits, [](Row row) { return row.words - 1U; });
  const Signal is_dp = column("is_dp", 1, [](Row row) { return row.unit == Unit::dp ? 1U : 0U; });
  const Signal stores = m.let("stores_vector", any(span) & ~fields["writes"]);
  const auto first = [&](const char* field) { return fields[field] & ~span.resize(register_bits); };
  const Signal high = is_dp.resize(register_bits);
  m.comment("A vector's first two words go to the LSU as b and c.");
  return fields.with({{"d", first("d")},
                      {"a", fields["a"] | high},
                      {"b", first("b") | high},
                      {"c", mux(stores, first("b") | 1, fields["c"] | high)},
                      {"from_register", fields["from_register"] | concat({stores, zeros(2)})},
                      {"early", concat({stores & span.resize(2)[1], is_dp}).resize(s.span_bits)},
                      {"span", span},
                      {"is_dp", s.has_dp ? is_dp : Signal()}});
}

// Whether a legal opcode is of one of these units. Ranges take fewer gates in a row than a table.
Signal is_for(const Shape& s, const Signal& opcode, const std::vector<Unit>& units) {
  Signal found = zeros(1);
  bool inside = false;
  for (const InstructionRow& row : instructions_for(s.target)) {
    if (!s.target.has(row) || (std::ranges::count(units, row.unit) != 0) == inside) continue;
    inside = !inside;
    found = found ^ (opcode >= label_of(row.opcode));
  }
  return found;
}

}  // namespace

void decode(Module& m, const Shape& s) {
  m.describe(
      "Decoder: splits an instruction word into fields, by tables that are generated from the "
      "instruction set. A word that is illegal, or needs hardware that is configured out, becomes "
      "a control instruction with opcode 0, which faults when it issues.\n\n"
      "Latency: one cycle, beside the tag stage of fetch. Hazards: none.");
  const Bundle fetched = m.input("fetched", fetched_link(s));
  const Signal word = m.input("lookup_word", 64);
  m.comment("A kernel is killed by making each of its warps end at its next instruction.");
  const Signal dies = m.input("following_dies");
  const Signal written = m.let("written_opcode", slice(word, field::opcode));
  const Signal opcode = m.let("opcode", mux(dies, label_of(Opcode::ret), written));
  const auto column = [&](const std::string& name, int width, const auto& value) {
    return m.let(name, mux(dies, constant(width, static_cast<uint64_t>(value(row_of(Opcode::ret)))),
                           decode_column(s, name + "_of", written, width, value)));
  };
  using Row = const InstructionRow&;

  m.comment("A bit for each of the sources a, b and c.");
  const Signal sources = column("sources", 3, [](Row row) { return low_bits(row.sources()); });
  const Signal is_built = column("is_built", 1, [&](Row row) { return s.target.has(row); });
  const Signal is_sfu = column("is_sfu", 1, [](Row row) { return row.unit == Unit::sfu; });
  const Signal is_lsu = column("is_lsu", 1, [](Row row) { return row.unit == Unit::lsu; });
  const Signal is_control =
      column("is_control", 1, [](Row row) { return row.unit == Unit::control; });
  const Signal writes = column("writes", 1, [](Row row) { return row.writes_register(); });
  m.comment("A bit for each segment that a memory instruction may not use.");
  const Signal barred = column("barred_segments", 4, [](Row row) {
    uint64_t segments = 0;
    for (uint64_t segment = 0; segment < 4; ++segment) {
      const uint64_t sample = encode({.opcode = row.opcode}) | field::segment.place(segment);
      if (heddle::decode(sample).opcode == Opcode::illegal) segments |= 1U << segment;
    }
    return segments;
  });
  const Signal segment = slice(word, field::segment);

  const Signal replaced = m.let("replaced", only_if(~is_for(s, written, {Unit::lsu, Unit::control}),
                                                    slice(word, field::immediate_source)));
  const Signal absolute =
      m.let("absolute", is_for(s, written, {Unit::lsu}) & slice(word, field::absolute));
  const Signal from_immediate = m.let(
      "from_immediate", concat({replaced == ImmediateSource::c, replaced == ImmediateSource::b,
                                (replaced == ImmediateSource::a) | absolute}));
  const Signal a = slice(word, field::a);
  const Signal b = slice(word, field::b);
  const Signal c = mux(replaced == ImmediateSource::none, slice(word, field::c),
                       mux(replaced == ImmediateSource::a, a, b));
  Bundle split{
      {"opcode", opcode},
      {"d", slice(word, field::d)},
      {"a", a},
      {"b", b},
      {"c", c},
      {"from_register", sources & ~from_immediate},
      {"from_immediate", from_immediate},
      {"immediate",
       only_if(written != label_of(Opcode::atomic_cas_b32), slice(word, field::immediate))},
      // For a memory instruction this bit says that the address is absolute.
      {"ftz", slice(word, field::ftz)},
      {"segment", segment},
      {"fresh", slice(word, field::fresh)},

      {"writes", writes},
      {"is_sfu", is_sfu},
      {"is_lsu", is_lsu},
      {"controls", is_control},
      // A barrier or an end must not overtake the warp's accesses, nor a fault its results.
      {"drains", (opcode == label_of(Opcode::barrier)) | (opcode == label_of(Opcode::ret))},
      {"legal", is_built & none(barred & one_hot(segment, 4))},
      {"early", Signal()},
      {"span", Signal()},
      {"is_dp", Signal()},
  };
  if (s.span_bits > 0) split = with_tuples(m, s, split);
  const Bundle fields = m.stage("decoded", m.input("following_valid"), split);
  m.comment("The word comes late from its RAM, so what follows from `legal` waits a cycle.");
  const Signal& legal = fields["legal"];
  const Bundle decoded = fields.with({{"opcode", only_if(legal, fields["opcode"])},
                                      {"from_register", only_if(legal, fields["from_register"])},
                                      {"early", only_if(legal, fields["early"])},
                                      {"is_sfu", legal & fields["is_sfu"]},
                                      {"is_lsu", legal & fields["is_lsu"]},
                                      {"is_control", ~legal | fields["controls"]},
                                      {"drains", ~legal | fields["drains"]}});
  if (s.policies_watch || s.has_replay_queue) {
    const Signal loads = decode_column(s, "is_load", decoded["opcode"], 1,
                                       [](Row row) { return row.form == Form::load; });
    m.output("instruction_is_load", loads & ((fields["segment"] == Segment::global) |
                                             (fields["segment"] == Segment::private_)));
  }
  m.output("decoded_is_control", decoded["is_control"]);
  m.output("instruction",
           decoded_layout(s) + Layout{{"writes", 1},
                                      {"is_sfu", 1},
                                      {"is_lsu", 1},
                                      {"is_dp", s.has_dp ? 1 : 0},
                                      {"span", s.span_bits},
                                      {"drains", 1}},
           fetched.with(decoded).with({{"entry", m.input("free_entry", s.entry_bits)}}));
}

}  // namespace heddle::gen
