// Decides what is printed and where. Logic that nothing reads is dropped; assignments that share a
// register form one always block; and a `let` whose readers all sit under one condition is printed
// inside that condition, where a simulator evaluates it only when it matters. Synthesis sees the
// same circuit either way.
#pragma once

#include <map>
#include <set>

#include "gen/hdl/netlist.h"

namespace heddle::hdl {

using Block = std::list<Statement>;

struct Process {
  Block statements;
  std::vector<const Net*> registers;    // And memories.
  std::vector<const Net*> temporaries;  // The lets that are printed inside it.
};

struct Schedule {
  std::vector<const Net*> ports;
  std::map<const Net*, std::vector<bool>> read_bits;  // Has every net that is printed.
  // Each under its last statement: by then, everything that it reads is declared.
  std::map<const Statement*, Process> processes;
  std::map<const Block*, std::vector<const Net*>> computed_in;
  std::set<const Net*> sunk;
  std::vector<const Assertion*> assertions;

  [[nodiscard]] bool is_live(const Net* net) const { return read_bits.contains(net); }
};

Schedule schedule_logic(const Netlist& netlist);

}  // namespace heddle::hdl
