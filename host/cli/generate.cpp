#include "gen/gpu/generate.h"

#include <algorithm>
#include <cstdio>

#include "gen/config/load.h"
#include "gen/datasheet/datasheet.h"
#include "gen/reference/reference.h"
#include "host/cli/commands.h"
#include "host/cli/generated_folder.h"
#include "isa/support/error.h"
#include "isa/support/inputs.h"

namespace heddle {
namespace {

// Whether the file is a configuration that means the same as `toml`.
bool says_the_same(const std::filesystem::path& path, const std::string& toml) {
  try {
    return to_toml(load_config(path)) == toml;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

void generate_command(const Config& config, const std::string& folder) {
  std::map<std::string, std::string> files;
  for (VerilogFile& file : generate_verilog(config)) {
    files["heddle.f"] += file.name + "\n";
    files[file.name] = std::move(file.text);
  }
  const size_t modules = files.size() - 1;
  files["heddle_regs.h"] = c_header();
  files["heddle_datasheet.html"] = datasheet(config);

  // People edit DIR/heddle.toml and generate from it. Their version then stays, comments and all.
  const std::filesystem::path toml_path = std::filesystem::path(folder) / "heddle.toml";
  const std::string toml = to_toml(config);
  const bool is_input = std::ranges::any_of(noted_inputs(), [&](const auto& input) {
    std::error_code missing;
    return std::filesystem::equivalent(input, toml_path, missing);
  });
  const bool is_current = says_the_same(toml_path, toml);
  if (is_input && !is_current) {
    fail(Status::bad_input,
         "{} is the configuration, and would be overwritten; edit it, or choose another folder",
         toml_path.string());
  }
  if (!is_current || is_generated(toml_path)) files["heddle.toml"] = toml;
  write_generated_folder(folder, files);
  fmt::print(stderr,
             "Wrote {} Verilog modules to {}; heddle.f lists them, and the top is heddle_gpu.\n"
             "heddle_datasheet.html describes the design.\n",
             modules, folder);
}

}  // namespace heddle
