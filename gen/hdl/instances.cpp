// Modules within modules, and how their ports are joined.
#include <algorithm>
#include <ranges>

#include "gen/hdl/module.h"

namespace heddle::hdl {
namespace {

std::string with_prefix(const std::string& name, const Wiring& wiring) {
  for (const auto& [from, to] : wiring.renamed) {
    if ((name + "_").starts_with(from + "_")) return to + name.substr(from.size());
  }
  const size_t kept = name.starts_with(wiring.leading) ? wiring.leading.size() : 0;
  return name.empty() ? "" : name.substr(0, kept) + wiring.prefix + name.substr(kept);
}

Name net_for(const Net& port, const Wiring& wiring) {
  Name name(with_prefix(port.name, wiring), port.location);
  name.bundle = with_prefix(port.bundle, wiring);
  name.type = port.type;
  return name;
}

}  // namespace

void Module::instance(const Name& name, const std::string& unit,
                      const std::function<void(Module&)>& build, const Wiring& wiring) {
  const Netlist& inner = design_.define(unit, build);
  unconnected_.emplace_back(
      &netlist_.instances.emplace_back(Instance{
          .name = name, .module = inner.name, .netlist = &inner, .location = name.location}),
      wiring);
}

Bundle Module::cell(const Name& name, const Cell& cell) {
  Instance instance{.name = name,
                    .module = cell.module,
                    .parameters = cell.parameters,
                    .location = name.location};
  instance.connections.push_back({"clk", wire("clk").node()});
  if (cell.has_reset) instance.connections.push_back({"rst", wire("rst").node()});
  for (const auto& [port, signal] : cell.inputs.members()) {
    instance.connections.push_back({port, signal.node()});
  }
  Bundle outputs = wire(name, cell.outputs);
  for (const auto& [port, signal] : outputs.members()) {
    instance.connections.push_back({port, signal.node(), true});
  }
  netlist_.items.push_back(
      {.comment = "", .instance = &netlist_.instances.emplace_back(std::move(instance))});
  return outputs;
}

void Module::connect_instances() {
  if (unconnected_.empty()) return;
  std::set<const Net*> read;
  for (const Net& net : netlist_.nets) read.insert(&net);
  for (const auto& [instance, wiring] : unconnected_) {
    for (const Net* port : instance->netlist->ports) {
      if (port->is_output) wire(net_for(*port, wiring), port->width);
    }
  }
  for (const auto& [instance, wiring] : unconnected_) {
    for (const Net* port : instance->netlist->ports) {
      Name name = net_for(*port, wiring);
      if (!has_net(name)) name = net_for(*port, {.renamed = wiring.renamed});
      const Signal net = wire(port->name == "rst" ? Name(wiring.reset) : name, port->width);
      if (!port->is_output) read.insert(net.node()->net);
      instance->connections.push_back({port->name, net.node(), port->is_output});
    }
  }
  for (const Instance* instance : unconnected_ | std::views::keys)
    netlist_.items.push_back({.comment = "", .instance = instance});
  infer_ports(read);
}

void Module::infer_ports(const std::set<const Net*>& read) {
  std::set<const Net*> driven;
  for (const Statement& statement : netlist_.statements) {
    if (statement.target) driven.insert(assigned_bits(*statement.target).first);
  }
  for (const Instance& instance : netlist_.instances) {
    for (const Connection& connection : instance.connections) {
      if (connection.is_output) driven.insert(connection.signal->net);
    }
  }
  for (Net& net : netlist_.nets) {
    const bool is_pin =
        std::ranges::any_of(pins_, [&](const auto& start) { return net.name.starts_with(start); });
    if (net.kind != NetKind::wire || (!pins_.empty() && !is_pin)) continue;
    if (!driven.contains(&net)) {
      net.kind = NetKind::input;
    } else if (is_pin || !read.contains(&net) || published_.contains(net.name) ||
               published_.contains(net.bundle)) {
      net.is_output = true;
    }
  }
}

}  // namespace heddle::hdl
