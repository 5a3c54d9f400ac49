#include "gen/core/units.h"
#include "gen/policies/scheduler.h"

namespace heddle::gen {

void partition(Module& m, const Shape& s) {
  m.describe(
      "Partition: a scheduler with its share of the core's warps, from fetch to write-back. The "
      "partitions of a core share the instruction cache, the LSU and the barriers.\n\n"
      "fetch > decode > I-buffer, scoreboard > scheduler > operand collector > SP | SFU | LSU | "
      "SIMT stack");
  add_unit(m, s, "fetch", fetch);
  add_unit(m, s, "decode", decode);
  add_unit(m, s, "scoreboard", scoreboard);
  add_unit(m, s, "instruction_buffer", instruction_buffer);
  add_unit(m, s, "scheduler", scheduler);
  add_unit(m, s, "operand_collector", operand_collector);
  add_unit(m, s, "register_file", register_file);
  add_unit(m, s, "sp_unit", sp_unit);
  add_unit(m, s, "sfu_unit", sfu_unit);
  if (s.has_dp) add_unit(m, s, "dp_unit", dp_unit);
  add_unit(m, s, "simt_stack", simt_stack);
  add_unit(m, s, "write_back", write_back);
  add_unit(m, s, "warp_probe", warp_probe);

  const Signal issues = m.wire("collector_takes");
  const Signal lanes =
      m.output("event_lane_instructions",
               m.reg("event_lane_instructions", {.width = count_bits(s.lanes), .reset = 0}));
  m.when(issues, [&] { lanes.next(count_ones(m.wire("issue_mask", s.lanes))); }).otherwise([&] {
    lanes.next(0);
  });
  m.output("lanes_slot", m.delay("lanes_slot", m.wire("issue_slot", s.slot_bits)));

  m.publish({"fetched", "launched", "resident", "at_barrier", "execute"});
  // For the trace port.
  m.publish({"decoded_valid", "next_present", "next_independent", "warps_ready", "warps_allowed",
             "grant", "collector_takes", "issue_warp", "issue_slot", "issue_pc", "issue_mask",
             "sp_write", "late_write"});
}

}  // namespace heddle::gen
