// Finds a design's mistakes before any Verilog is printed, and names the lines that made them.
#pragma once

#include "gen/hdl/netlist.h"

namespace heddle::hdl {

// Each bit of a wire has exactly one driver, and each register and memory is assigned.
void check_drivers(const Netlist& netlist);

// No net depends on itself within a cycle, also through instances. Returns the pairs of an output
// and an input on which it depends within a cycle.
std::vector<std::pair<std::string, std::string>> check_loops(const Netlist& netlist);

}  // namespace heddle::hdl
