#include "gen/hdl/check.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

namespace heddle::hdl {
namespace {

class LoopFinder {
 public:
  // The outputs of instances of the modules in `cut` count as inputs.
  explicit LoopFinder(const Netlist& netlist, const std::set<std::string>& cut = {}) {
    for (const Net& net : netlist.nets) {
      if (net.definition) add_reads(net, *net.definition);
    }
    for (const Statement& statement : netlist.statements) {
      const Net* net = statement.target ? assigned_bits(*statement.target).first : nullptr;
      if (net != nullptr && net->kind == NetKind::wire) add_reads(*net, *statement.value);
    }
    for (const Instance& instance : netlist.instances) {
      if (cut.contains(instance.module)) {
        for (const Connection& connection : instance.connections) {
          if (connection.is_output)
            inputs_[connection.signal->net] = {connection.signal->net->name};
        }
      }
      if (instance.netlist == nullptr) continue;
      const auto at = [&](const std::string& port) {
        return std::ranges::find(instance.connections, port, &Connection::port)->signal;
      };
      for (const auto& [output, input] : instance.netlist->feedthroughs) {
        add_reads(*at(output)->net, *at(input));
      }
    }
  }

  const std::set<std::string>& inputs_behind(const Net& net) {
    if (const auto found = inputs_.find(&net); found != inputs_.end()) return found->second;
    if (const auto start = std::ranges::find(path_, &net); start != path_.end()) {
      std::string names;
      for (auto step = start; step != path_.end(); ++step)
        names += fmt::format("{} ({}) <- ", (*step)->name, describe((*step)->location));
      design_error(net.location, "combinational loop: " + names + net.name);
    }
    path_.push_back(&net);
    std::set<std::string> inputs;
    if (net.kind == NetKind::input) inputs.insert(net.name);
    for (const Net* source : reads_[&net]) {
      const std::set<std::string>& more = inputs_behind(*source);
      inputs.insert(more.begin(), more.end());
    }
    path_.pop_back();
    return inputs_[&net] = std::move(inputs);
  }

 private:
  void add_reads(const Net& net, const Node& value) {
    for_each_read(value, [&](const Net& source, int, int) { reads_[&net].insert(&source); });
  }

  std::map<const Net*, std::set<const Net*>> reads_;
  std::map<const Net*, std::set<std::string>> inputs_;
  std::vector<const Net*> path_;
};

// What the module's own logic and its instances read.
std::set<const Net*> nets_read(const Netlist& netlist) {
  std::set<const Net*> read;
  const auto note = [&](const Node& node) {
    for_each_read(node, [&](const Net& net, int, int) { read.insert(&net); });
  };
  for (const Net& net : netlist.nets) {
    if (net.definition) note(*net.definition);
  }
  for (const Statement& statement : netlist.statements) {
    for_each_assignment(statement, [&](const Statement& assignment, const auto& conditions) {
      note(*assignment.value);
      for (const Node* condition : conditions) note(*condition);
    });
  }
  for (const Instance& instance : netlist.instances) {
    for (const Connection& connection : instance.connections) {
      if (!connection.is_output) note(*connection.signal);
    }
  }
  return read;
}

}  // namespace

void check_drivers(const Netlist& netlist) {
  std::map<const Net*, std::vector<const Location*>> drivers;
  const auto add = [&](const Node& target, const Location& location, bool clocked) {
    const auto [net, low] = assigned_bits(target);
    std::vector<const Location*>& bits = drivers[net];
    bits.resize(static_cast<size_t>(net->width));
    for (int bit = low; bit < low + target.width; ++bit) {
      const Location*& driver = bits[static_cast<size_t>(bit)];
      if (!clocked && (driver != nullptr || net->kind != NetKind::wire)) {
        design_error(location, fmt::format("`{}` is driven already, at {}", net->name,
                                           describe(driver != nullptr ? *driver : net->location)));
      }
      driver = &location;
    }
  };
  for (const Statement& statement : netlist.statements) {
    for_each_assignment(statement, [&](const Statement& assignment, const auto&) {
      add(*assignment.target, assignment.location,
          assigned_bits(*assignment.target).first->kind != NetKind::wire);
    });
  }
  for (const Instance& instance : netlist.instances) {
    for (const Connection& connection : instance.connections) {
      if (connection.is_output) add(*connection.signal, instance.location, false);
    }
  }
  for (const Net& net : netlist.nets) {
    if (net.kind == NetKind::input || net.kind == NetKind::let) continue;
    const std::vector<const Location*>& bits = drivers[&net];
    if (bits.empty() || std::ranges::count(bits, nullptr) > 0) {
      design_error(net.location, fmt::format("nothing drives `{}` in {}", net.name, netlist.name));
    }
  }
}

std::vector<std::pair<std::string, std::string>> check_loops(const Netlist& netlist) {
  LoopFinder finder(netlist);
  std::vector<std::pair<std::string, std::string>> feedthroughs;
  for (const Net& net : netlist.nets) {
    const std::set<std::string>& inputs = finder.inputs_behind(net);
    if (!net.is_output) continue;
    for (const std::string& input : inputs) feedthroughs.emplace_back(net.name, input);
  }
  return feedthroughs;
}

std::vector<Part> find_parts(const Netlist& netlist, const std::set<std::string>& modules) {
  using enum Part::Role;
  LoopFinder finder(netlist, modules);
  const std::set<const Net*> read = nets_read(netlist);
  std::map<std::string, std::set<std::string>>
      late;  // By module, since its instances share their code.
  std::set<const Net*> pins;
  std::vector<Part> parts;
  for (const Instance& instance : netlist.instances) {
    if (!modules.contains(instance.module)) continue;
    Part& part = parts.emplace_back(Part{instance.module, instance.name, {}});
    for (const auto& [port, signal, is_output] : instance.connections) {
      const Net& net = *signal->net;
      if (&net == &netlist.clock()) continue;
      const bool is_pin = is_output && net.is_output && !read.contains(&net);
      if (is_pin) pins.insert(&net);
      if (!is_output && !finder.inputs_behind(net).empty()) late[part.module].insert(port);
      part.ports.push_back({port, net.name, net.width,
                            is_pin      ? pin
                            : is_output ? output
                                        : early_input});
    }
    for (const auto& [out, in] : instance.netlist->feedthroughs) {
      if (late[part.module].contains(in)) return {};
    }
  }
  for (const Net* port : netlist.ports) {
    if (port->is_output && !pins.contains(port) && !finder.inputs_behind(*port).empty()) return {};
  }
  for (Part& part : parts) {
    for (Part::Port& port : part.ports)
      port.role = late[part.module].contains(port.name) ? late_input : port.role;
  }
  return parts;
}

}  // namespace heddle::hdl
