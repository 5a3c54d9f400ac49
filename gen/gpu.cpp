#include "gen/core/units.h"
#include "gen/uncore/units.h"

namespace heddle::gen {

void gpu(Module& m, const Shape& s) {
  m.describe(
      "The GPU. The host writes dispatch packets to memory and rings the doorbell through s_axil; "
      "heddle_regs.h has the registers. Code and data come through m_axi. `rst` is synchronous and "
      "active high. The trace_ outputs are for checkers and may be left open.");
  // Vivado infers the buses from their names, but not these.
  m.annotate("clk",
             R"(X_INTERFACE_PARAMETER = "ASSOCIATED_BUSIF s_axil:m_axi, ASSOCIATED_RESET rst", )"
             R"(X_INTERFACE_INFO = "xilinx.com:signal:clock:1.0 clk CLK")");
  m.annotate("rst", R"(X_INTERFACE_PARAMETER = "POLARITY ACTIVE_HIGH", )"
                    R"(X_INTERFACE_INFO = "xilinx.com:signal:reset:1.0 rst RST")");
  if (s.shared) return shared_gpu(m, s);
  add_unit(m, s, "control_registers", control_registers);
  add_unit(m, s, "packet_processor", packet_processor);
  add_unit(m, s, "group_dispatcher", group_dispatcher);
  add_unit(m, s, "warp_starter", warp_starter);
  m.wire("core_id", s.core_bits).drive(0);
  add_unit(m, s, "core", core, {.reset = "core_reset"});
  add_unit(m, s, "memory_port", memory_port);
  add_unit(m, s, "counters", counters);
  m.export_nets({"s_axil", "m_axi", "irq", "trace"});
}

}  // namespace heddle::gen
