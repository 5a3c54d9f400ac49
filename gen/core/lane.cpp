#include "gen/core/lane.h"

#include <fmt/format.h>

#include "gen/links/opcodes.h"

namespace heddle::gen {
namespace {

void define_lane(Module& m, const Declared<InstructionDeclaration>& declared) {
  const PluginInstruction& instruction = plugin_instruction(static_cast<Opcode>(declared.number));
  m.describe(
      fmt::format("One lane of a plugin's instruction, {}.\n\nLatency: {} cycles. Hazards: none.",
                  instruction.name, instruction.latency));
  Lane lane(m, instruction.row.sources());
  Bundle last;
  build_declared(m, declared, {}, [&] {
    last.set("word", Operand(declared.datapath(lane), declared.location).sized(word_bits));
    if (lane.stages <= declared.latency) return;
    design_error(
        declared.location,
        fmt::format("the datapath has {} stages, so .latency must be at least that", lane.stages));
  });
  while (lane.stages < instruction.latency) last = lane.stage(last);
  m.output("done", lane.valid);
  m.output("result", last["word"]);
}

}  // namespace

Lane::Lane(Module& module, int sources)
    : m(module),
      a(m.input("a", word_bits)),
      b(sources > 1 ? m.input("b", word_bits) : zeros(word_bits)),
      c(sources > 2 ? m.input("c", word_bits) : zeros(word_bits)),
      valid(m.input("valid")) {}

Bundle Lane::stage(const Bundle& values, Location location) {
  const Name name("stage", ++stages, location);
  Bundle registers = m.stage(name, valid, values);
  valid = m.delay({"valid", stages}, valid);
  return registers;
}

LaneResults plugin_lanes(Module& m, const Shape& s, Unit unit, const Bundle& operands) {
  const int lanes = operands["a"].width() / word_bits;
  LaneResults all{zeros(1), zeros(lanes * word_bits)};
  for (const Declared<InstructionDeclaration>& declared : declarations().instructions) {
    const InstructionRow& row = row_of(static_cast<Opcode>(declared.number));
    if (!declared.is_in(s.config) || row.unit != unit) continue;
    const std::string name = "plugin_" + std::string(row.mnemonic);
    const Signal runs =
        m.let(name + "_runs", operands["valid"] & (operands["opcode"] == label_of(row.opcode)));
    const Signal data = gather(lanes, [&](int i) {
      const Name own(name, i);
      m.wire(own.dot("valid")).drive(runs);
      for (const char* source : {"a", "b", "c"})
        m.wire(own.dot(source), word_bits).drive(operands[source].part(i, word_bits));
      m.instance("u_" + own, name, [&](Module& lane) { define_lane(lane, declared); },
                 {.prefix = own + "_"});
      return m.wire(own.dot("result"), word_bits);
    });
    const Signal done = m.wire(name + "_0_done");
    all = {all.valid | done, mux(done, m.let(name + "_data", data), all.data)};
  }
  return {all.valid, m.let("plugins_data", all.data)};
}

}  // namespace heddle::gen
