#include "gen/core/cells.h"
#include "gen/core/lane.h"
#include "gen/core/units.h"

namespace heddle::gen {

// From a release, a dependent instruction takes this long to reach the cycle before its read.
constexpr int release_lead = 5;
static_assert(sp_latency >= release_lead);

void sp_unit(Module& m, const Shape& s) {
  m.describe(
      "SP: integer and floating-point arithmetic, a whole warp each cycle. The lanes are in "
      "heddle_sp; this module carries along where each result goes.\n\n"
      "Latency: " +
      std::to_string(sp_latency + 1) +
      " cycles to the write, the same for every instruction.\n"
      "Hazards: it never stalls, so it has first call on the register file's write ports. It "
      "releases the scoreboard early, so that a dependent instruction reads its register in the "
      "cycle after the write.");
  const Bundle execute = m.input("execute", execute_link(s));

  m.comment("Decoded in the collector's last stage, so that the lanes get it from a register.");
  const Signal control = m.stage(
      "lane", m.input("gathered_valid"),
      {{"control", decode_column(s, "control_of", m.input("gathered_opcode", opcode_bits),
                                 sp_control_bits, [&](const InstructionRow& row) -> uint64_t {
                                   if (row.unit != Unit::sp || !s.target.has(row)) return 0;
                                   return control_word(row);
                                 })}})["control"];
  const Bundle lanes =
      m.cell("lanes", {.module = "heddle_sp",
                       .parameters = {{"LANES", s.lanes}, {"FLOAT", s.target.floating ? 1 : 0}},
                       .inputs = {{"valid", execute["sp"]},
                                  {"active", execute["mask"]},
                                  {"control", control},
                                  {"ftz", execute["ftz"]},
                                  {"a", execute["a"]},
                                  {"b", execute["b"]},
                                  {"c", execute["c"]}},
                       .outputs = {{"result", s.data_bits}}});

  Signal valid = execute["sp"];
  Bundle stage = execute;
  for (int cycle = 0; cycle < sp_latency; ++cycle) {
    if (cycle == sp_latency - release_lead) {
      m.output("sp_release", release_link(s), stage.with({{"valid", valid}}));
    }
    if (cycle == sp_latency - 1) {
      m.output("sp_next_valid", valid);
      m.output("sp_next_bank", stage["d"].slice(0, s.register_bank_bits));
    }
    const Name name("stage", cycle + 1);
    stage = m.stage(name, valid, stage);
    valid = m.delay(name.dot("valid"), valid);
  }
  const LaneResults added = plugin_lanes(m, s, Unit::sp, execute.with({{"valid", execute["sp"]}}));
  m.output("sp_write", write_link(s),
           stage.with({{"valid", valid}, {"data", mux(added.valid, added.data, lanes["result"])}}));
}

}  // namespace heddle::gen
