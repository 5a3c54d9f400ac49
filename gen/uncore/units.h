// What lies between the cores and the GPU's ports: the registers, the L2 and the way to memory.
#pragma once

#include "gen/dispatch/units.h"
#include "gen/memory/units.h"

namespace heddle::gen {

void control_registers(Module& m, const Shape& s);
void counters(Module& m, const Shape& s);

// That memory may owe at once.
inline int most_line_reads(const Shape& s) { return std::min(s.cores * s.config.l1.mshrs, 64); }

void core_port(Module& m, const Shape& s);
void l2_bank(Module& m, const Shape& s);
void memory_arbiter(Module& m, const Shape& s);

void memory_accounts(Module& m, const Shape& s);
void memory_port(Module& m, const Shape& s);
void request_order(Module& m, const Shape& s);
void axi_master(Module& m, const Shape& s);
void write_tracker(Module& m, const Shape& s);
void atomic_unit(Module& m, const Shape& s);

}  // namespace heddle::gen
