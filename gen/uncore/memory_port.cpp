#include "gen/uncore/units.h"

namespace heddle::gen {

void memory_port(Module& m, const Shape& s) {
  m.describe(
      "Memory port: everything between the GPU and AXI4. Accesses to "
      "one line take effect in the order in which they arrive here.");
  add_unit(m, s, "request_order", request_order);
  add_unit(m, s, "write_tracker", write_tracker);
  add_unit(m, s, "atomic_unit", atomic_unit);
  add_unit(m, s, "axi_master", axi_master);
  m.publish({"port_data_idle", "write_answered", "own_beat"});
}

}  // namespace heddle::gen
