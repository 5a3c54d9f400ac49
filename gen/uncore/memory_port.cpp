#include "gen/uncore/units.h"

namespace heddle::gen {

void memory_port(Module& m, const Shape& s) {
  m.describe(
      "Memory port: everything between the core and AXI4. This is the ordering point: accesses to "
      "one line take effect in the order in which they arrive here.");
  add_unit(m, s, "request_order", request_order);
  add_unit(m, s, "write_tracker", write_tracker);
  add_unit(m, s, "atomic_unit", atomic_unit);
  add_unit(m, s, "axi_master", axi_master);
  if (s.shared) m.export_nets({"flush", "write_answered", "write_failed", "writes_oldest_line"});
  m.export_nets({"m_axi", "memory_base", "core_reset", "line", "code", "packet", "atomic", "port",
                 "bus", "event"});
}

}  // namespace heddle::gen
