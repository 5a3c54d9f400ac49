#include "gen/core/cells.h"
#include "gen/core/lane.h"
#include "gen/core/units.h"

namespace heddle::gen {

void sfu_unit(Module& m, const Shape& s) {
  m.describe(
      "SFU: division, square roots, conversions, bit counts, native functions and the cross-lane "
      "instructions. It is narrower than a warp, and takes the lanes in beats.\n\n"
      "Latency: a beat each cycle plus the cell's pipeline, but a division or square root occupies "
      "the cell for many cycles a beat. Timing depends neither on data nor on the mask.\n"
      "Hazards: it holds one instruction, from its issue until write-back takes the result.");
  const int width = std::min(s.config.core.sfu_lanes, s.lanes);
  const int beats = s.lanes / width;
  const Bundle execute = m.input("execute", execute_link(s));
  const StreamOut result(m, "sfu_result", result_link(s, s.warp_bits));

  const auto column = [&](const std::string& name, int bits, const auto& value) {
    return decode_column(s, name, execute["opcode"], bits, value);
  };
  const Signal permutes =
      m.let("permutes", execute["opcode"] == label_of(Opcode::activelanepermute_b32));
  const Bundle held =
      m.stage("held", execute["sfu"],
              execute.with(
                  {{"control", column("control_of", sfu_control_bits,
                                      [&](const InstructionRow& row) -> uint64_t {
                                        return row.unit == Unit::sfu && s.target.has(row)
                                                   ? control_word(row)
                                                   : 0;
                                      })},
                   {"crosses", column("crosses_lanes", 1,
                                      [](const InstructionRow& row) { return row.crosses_lanes; })},
                   {"permutes", permutes},
                   {"upper_lanes", execute["opcode"] == label_of(Opcode::activelanemaskhi_b32)}}));
  const Signal votes =
      m.stage("held", execute["sfu"], {{"votes", execute["mask"] & gather(s.lanes, [&](int lane) {
                                                   return any(execute["a"].part(lane, word_bits));
                                                 })}})["votes"];

  m.comment("Feed: one beat's operands wait in front of the cells.");
  const Signal feeding = m.reg("feeding", {.reset = 0});
  const Signal fed = m.reg("beats_fed", {.width = index_bits(beats), .reset = 0});
  const Signal offered = m.reg("offered", {.reset = 0});
  const Signal accepted = m.wire("accepted");
  const Signal feeds = m.let("feeds", feeding & (~offered | accepted));
  const Bundle beat = m.regs("beat", {{"a", width * word_bits},
                                      {"b", width * word_bits},
                                      {"c", width * word_bits},
                                      {"present", width}});
  m.comment("The lane that gives each cell its `a`, chosen a beat ahead. Only a permute moves it.");
  const Signal sources = m.reg("sources", {width * s.lane_bits});
  const auto lane_of = [&](const Signal& number, int i) {
    return concat({number, constant(index_bits(width), i)});
  };
  const auto sources_of = [&](const Signal& permutes, const Signal& b, const Signal& number) {
    return gather(width, [&](int i) {
      const Signal asked = choose(number, beats, [&](int at) {
        return b.slice((at * width + i) * word_bits, s.lane_bits);
      });
      return mux(permutes, asked, lane_of(number, i));
    });
  };
  m.when(feeds, [&] {
    for (int i = 0; i < width; ++i) {
      const Signal source = sources.part(i, s.lane_bits);
      beat["a"].part(i, word_bits).next(held["a"].part(source, word_bits));
      beat["b"].part(i, word_bits).next(held["b"].part(lane_of(fed, i), word_bits));
      beat["c"].part(i, word_bits).next(held["c"].part(lane_of(fed, i), word_bits));
      beat["present"][i].next(held["mask"][source]);
    }
    const Signal following = m.let("following", next_around(fed, beats));
    sources.next(sources_of(held["permutes"], held["b"], following));
    fed.next(following);
    feeding.next(fed != beats - 1);
  });
  m.when(execute["sfu"], [&] {
    feeding.next(1);
    sources.next(sources_of(permutes, execute["b"], zeros(fed.width())));
  });
  offered.next(feeds | (offered & ~accepted));

  const LaneResults added =
      plugin_lanes(m, s, Unit::sfu, beat.with({{"valid", offered}, {"opcode", held["opcode"]}}));
  const Signal skips_cells =
      s.target.plugin_opcodes == 0
          ? held["crosses"]
          : m.let("skips_cells", held["crosses"] | (held["opcode"] >= first_plugin_opcode));
  std::vector<Bundle> cells;
  cells.reserve(static_cast<size_t>(width));
  for (int i = 0; i < width; ++i) {
    cells.push_back(m.cell(
        {"cell", i},
        {.module = "heddle_sfu_lane",
         .parameters = {{"FLOAT", s.target.floating ? 1 : 0}, {"NATIVE", s.target.native ? 1 : 0}},
         .inputs = {{"in_valid", offered & ~skips_cells},
                    {"control", held["control"]},
                    {"ftz", held["ftz"]},
                    {"a", beat["a"].part(i, word_bits)},
                    {"b", beat["b"].part(i, word_bits)}},
         .outputs = {{"in_ready", 1}, {"out_valid", 1}, {"result", word_bits}},
         .has_reset = true}));
  }
  m.comment("The cells run in step, so the first speaks for all.");
  accepted.drive(skips_cells | cells[0]["in_ready"]);

  m.comment("Collect the beats. The cross-lane instructions bypass the cells.");
  const Signal done = m.reg("done", {.reset = 0});
  const Signal collected = m.reg("beats_collected", {.width = index_bits(beats), .reset = 0});
  const Signal data = m.reg("data", {s.data_bits});
  m.when(done & result.ready(), [&] { done.next(0); });
  m.when(cells[0]["out_valid"] | added.valid | (offered & held["crosses"]), [&] {
    const Signal ballot =
        m.let("ballot", mux(held["upper_lanes"], votes.resize(64).part(1, 32), votes.resize(32)));
    const Signal results = m.let(
        "results", gather(width, [&](int i) {
          const Signal crossed = mux(
              held["permutes"], only_if(beat["present"][i], beat["a"].part(i, word_bits)), ballot);
          return mux(added.valid, added.data.part(i, word_bits),
                     mux(held["crosses"], crossed, cells[static_cast<size_t>(i)]["result"]));
        }));
    for (int at = 0; at < beats; ++at) {
      m.when(collected == at, [&] { data.part(at, results.width()).next(results); });
    }
    collected.next(next_around(collected, beats));
    done.next(collected == beats - 1);
  });
  result.offer(done, held.with({{"last", ones(1)}, {"writes", ones(1)}, {"data", data}}));
  m.output("sfu_freed", m.delay("sfu_freed", done & result.ready()));
}

}  // namespace heddle::gen
