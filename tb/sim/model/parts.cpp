#include "tb/sim/model/parts.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <regex>

namespace heddle {
namespace {

using fmt::format;
using hdl::Part;
using enum Part::Role;

bool is_input(const Part::Port& port) {
  return port.role == early_input || port.role == late_input;
}

std::string declared(std::string_view kind, const Part::Port& port, const std::string& name) {
  return format("{} [{}:0] {}", kind, port.width - 1, name);
}

// An early input is given its next value, and kept in a register here. As a port it would have all
// that depends on it evaluated twice.
VerilogFile wrapper_of(const Part& part, const std::string& name) {
  std::vector<std::string> ports{"input wire clk"};
  std::vector<std::string> connections{".clk(clk)"};
  std::string body;
  for (const Part::Port& port : part.ports) {
    ports.push_back(declared(is_input(port) ? "input wire" : "output wire", port, port.name));
    const std::string net = port.name + (port.role == early_input ? "_now" : "");
    connections.push_back(format(".{}({})", port.name, net));
    if (port.role == early_input)
      body += format("{};\nalways @(posedge clk) {} <= {};\n", declared("reg", port, net), net,
                     port.name);
  }
  return {name + ".v",
          format("`timescale 1ns / 1ps\nmodule {} ({});\n{}{} part ({});\nendmodule\n", name,
                 fmt::join(ports, ",\n"), body, part.module, fmt::join(connections, ",\n"))};
}

// Cuts the instance out of `text`, and returns the shim's line for it. After an edge, the top shows
// the early inputs of the next cycle and the late ones of the cycle that has ended.
std::string lift(const Part& part, size_t kind, std::string& text) {
  const size_t start = text.find(format("  {} {} (", part.module, part.instance));
  std::string body;
  std::string ports;
  std::array<std::string, 3> glue;
  for (const Part::Port& port : part.ports) {
    const std::string name = format("{}_{}", part.instance, port.name);
    if (port.role == pin) {
      glue[2] += format("PIN({}, {}, {}) ", port.net, port.name, port.width);
    } else if (port.role == output) {
      ports += format(",\n{}", declared("input wire", port, name));
      body += format("assign {} = {};\n", port.net, name);
      glue[1] += format("top.{} = part.{}; ", name, port.name);
    } else {
      const bool is_late = port.role == late_input;
      ports += format(",\n{}", declared(is_late ? "output reg" : "output wire", port, name));
      body += is_late ? format("always @(posedge clk) {} <= {};\n", name, port.net)
                      : format("assign {} = {};\n", name, port.net);
      glue[0] += format("part.{} = top.{}; ", port.name, name);
    }
  }
  text.replace(start, text.find("\n  );", start) + 5 - start, body);
  text.insert(text.find("\n);"), ports);
  return format("PART(Vpart{}, {})\n", kind, fmt::join(glue, ", "));
}

}  // namespace

DividedDesign divide_design(std::vector<VerilogFile> files, const std::string& top) {
  DividedDesign design;
  VerilogFile& whole = *std::ranges::find(files, top + ".v", &VerilogFile::name);
  for (const Part& part : whole.parts) {
    const std::string name = part.module + "_alone";
    const auto kind =
        static_cast<size_t>(std::ranges::find(design.tops, name) - design.tops.begin());
    if (kind == design.tops.size()) {
      design.tops.push_back(name);
      design.files.push_back(wrapper_of(part, name));
    }
    design.glue += lift(part, kind, whole.text);
  }
  design.files.insert(design.files.end(), files.begin(), files.end());
  const std::regex rising(R"(@\(posedge clk\))");
  for (VerilogFile& file : design.files)
    file.text = std::regex_replace(file.text, rising, "@(edge clk)");
  return design;
}

}  // namespace heddle
