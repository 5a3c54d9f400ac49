// The design's tree of units, and which of them each part of a flattened netlist belongs to.
#pragma once

#include <string>
#include <vector>

#include "tools/synth/area.h"

namespace heddle::synth {

// All instances of one module within one parent. A lane counts as one unit, whatever is in it.
struct Unit {
  std::string module{};  // Yosys's name.
  std::string verilog_name{};
  std::vector<std::string> instance_names{};
  int64_t instances = 1;  // In the whole design.
  Area area{};            // Of all instances, without the children.
  std::vector<Unit> children{};

  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool is_lane() const { return verilog_name.ends_with("_lane"); }
  [[nodiscard]] Area total() const;
};

// `design` is elaborated but not flattened.
Unit unit_tree(const Netlist& design, const std::string& top);

// Charges every cell of the flattened module to one unit. Registers, RAMs, multipliers and carry
// chains say where they came from. Mapping erases that from LUTs, so each goes with the nearest
// such cell that it feeds.
void charge_cells(const Module& flat, Unit& top);

// The critical path, from register to register, with only those nets that the Verilog names.
std::vector<PathStep> named_path(const Timing& timing, const Module& flat, const Unit& top);

}  // namespace heddle::synth
