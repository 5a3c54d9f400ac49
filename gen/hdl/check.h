// Finds a design's mistakes before any Verilog is printed, and names the lines that made them.
#pragma once

#include <set>

#include "gen/hdl/netlist.h"
#include "gen/hdl/part.h"

namespace heddle::hdl {

// Each bit of a wire has exactly one driver, and each register and memory is assigned.
void check_drivers(const Netlist& netlist);

// No net depends on itself within a cycle, also through instances. Returns the pairs of an output
// and an input on which it depends within a cycle.
std::vector<std::pair<std::string, std::string>> check_loops(const Netlist& netlist);

// The instances of these modules, or none if a value passes from one through another within a
// cycle.
std::vector<Part> find_parts(const Netlist& netlist, const std::set<std::string>& modules);

}  // namespace heddle::hdl
