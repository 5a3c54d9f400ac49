// A design whose parts are compiled once for all their instances, and stepped side by side.
#pragma once

#include "gen/generate.h"

namespace heddle {

struct DividedDesign {
  std::vector<VerilogFile> files;
  std::vector<std::string> tops;  // Top I becomes the class VpartI.
  std::string glue;               // For the shim: the instances, and how their ports are joined.
};

// Takes the parts out of the top module, whose file has them, and gives it ports in their place.
// Every edge of the clock then ends a cycle, which saves an evaluation.
DividedDesign divide_design(std::vector<VerilogFile> files, const std::string& top);

}  // namespace heddle
