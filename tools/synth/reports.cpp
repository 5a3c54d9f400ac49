#include "tools/synth/reports.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "support/error.h"

namespace heddle::synth {
namespace {

using Json = nlohmann::json;

Bits read_bits(const Json& list, Module& module) {
  Bits bits;
  for (const Json& bit : list) {
    bits.push_back(bit.is_number() ? bit.get<int>() : constant_bit);
    module.bit_count = std::max(module.bit_count, bits.back() + 1);
  }
  return bits;
}

Cell read_cell(const std::string& name, const Json& json, Module& module) {
  Cell cell{name, json.at("type"), json.at("attributes").value("src", "")};
  const Json directions = json.value("port_directions", Json::object());
  for (const auto& [port, list] : json.at("connections").items()) {
    const Bits bits = read_bits(list, module);
    if (directions.value(port, "") == "output") {
      cell.outputs.insert(cell.outputs.end(), bits.begin(), bits.end());
    } else {
      cell.inputs[port] = bits;
    }
  }
  return cell;
}

Module read_module(const std::string& name, const Json& json) {
  Module module{json.at("attributes").value("hdlname", name)};
  std::erase(module.verilog_name, '\\');
  module.parameters = json.value("parameter_default_values", module.parameters);
  for (const auto& [cell_name, cell] : json.at("cells").items()) {
    module.cells.push_back(read_cell(cell_name, cell, module));
  }
  for (const auto& [net_name, net] : json.at("netnames").items()) {
    if (net.at("hide_name") != 0) continue;
    module.nets.push_back({net_name, net.at("attributes").value("src", ""),
                           read_bits(net.at("bits"), module), net.value("offset", 0)});
  }
  return module;
}

void read_path(const Json& steps, Timing& timing) {
  for (const Json& step : steps) {
    const bool routing = step.at("type") == "routing";
    (routing ? timing.routing_ns : timing.logic_ns) += step.at("delay").get<double>();
    if (routing) timing.path.push_back({step.at("net"), timing.logic_ns + timing.routing_ns});
    timing.last_cell = step.at("to").at("cell");
  }
}

}  // namespace

Netlist parse_netlist(std::string_view json) try {
  const Json root = Json::parse(json);
  Netlist netlist;
  for (const auto& [name, module] : root.at("modules").items()) {
    if (!module.at("attributes").contains("blackbox")) netlist[name] = read_module(name, module);
  }
  return netlist;
} catch (const Json::exception& error) {
  fail(Status::failure, "cannot understand Yosys's netlist: {}", error.what());
}

Timing parse_timing(std::string_view json) try {
  const Json report = Json::parse(json);
  Timing timing;
  std::string clock;
  for (const auto& [name, figures] : report.at("fmax").items()) {
    const Timing candidate{figures.at("achieved"), figures.at("constraint")};
    if (!clock.empty() && candidate.slack_ns() >= timing.slack_ns()) continue;
    timing = candidate;
    clock = name;
  }
  if (clock.empty()) fail(Status::failure, "nextpnr's report has no clock, so timing is unknown");
  const std::string edge = "posedge " + clock;
  for (const Json& path : report.at("critical_paths")) {
    if (path.at("from") == edge && path.at("to") == edge) read_path(path.at("path"), timing);
  }
  return timing;
} catch (const Json::exception& error) {
  fail(Status::failure, "cannot understand nextpnr's report: {}", error.what());
}

}  // namespace heddle::synth
