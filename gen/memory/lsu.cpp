#include "gen/memory/units.h"

namespace heddle::gen {

void lsu(Module& m, const Shape& s) {
  m.describe(
      "Load/store unit, with the L1 and group memory.\n\n"
      "queue > address unit > coalescer > bank arbiter > access control (tags, MSHRs) > data banks "
      "> load return\n\n"
      "Latency: nine cycles from the queue to the result for a hit or for group memory, and a "
      "cycle more for each further line or bank conflict.\n"
      "Hazards: accesses take effect in the order in which they pass access control.");
  add_unit(m, s, "address_unit", address_unit);
  add_unit(m, s, "coalescer", coalescer);
  add_unit(m, s, "bank_arbiter", bank_arbiter);
  if (s.has_replay_queue) add_unit(m, s, "replay_queue", replay_queue);
  add_unit(m, s, "l1_tags", l1_tags);
  add_unit(m, s, "mshrs", mshrs);
  add_unit(m, s, "atomic_sequencer", atomic_sequencer);
  add_unit(m, s, "access_control", access_control);
  add_unit(m, s, "store_path", store_path);
  add_unit(m, s, "data_banks", data_banks);
  add_unit(m, s, "load_return", load_return);
  if (s.policies_watch || s.slots > 1) add_unit(m, s, "l1_monitor", l1_monitor);
  m.publish({"event_l1_merges", "event_l1_misses"});
  if (s.has_updates) m.publish({"update_operand_c", "line_request_updates"});
}

}  // namespace heddle::gen
