#include "gen/generate.h"

#include "gen/core/cells.h"
#include "gen/dispatch/units.h"

namespace heddle {

std::vector<VerilogFile> generate_verilog(const Config& config) {
  const gen::Shape shape{config};
  hdl::Design design("heddle_");
  design.define("gpu", [&](hdl::Module& m) { gen::gpu(m, shape); });

  std::vector<VerilogFile> files;
  for (const EmbeddedFile& cell : cell_files())
    files.push_back({std::string(cell.name), std::string(cell.text)});
  for (const auto& [module, text] : design.verilog()) files.push_back({module + ".v", text});
  return files;
}

}  // namespace heddle
