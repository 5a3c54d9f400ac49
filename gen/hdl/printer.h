// Prints a module as Verilog-2005, in the order and with the names and comments of its source.
#pragma once

#include "gen/hdl/schedule.h"

namespace heddle::hdl {

std::string print_module(const Netlist& netlist, const Schedule& schedule);

}  // namespace heddle::hdl
