#include "gen/describe/datasheet.h"

#include <fmt/ranges.h>

#include <map>
#include <sstream>

#include "gen/config/keys.h"
#include "gen/config/load.h"
#include "gen/config/plugins.h"
#include "gen/core/cells.h"
#include "gen/describe/diagram.h"
#include "gen/dispatch/units.h"

namespace heddle {
namespace {

using namespace gen;
using fmt::format;

constexpr std::string_view style = R"(
body { font: 15px/1.45 sans-serif; color: #123; background: #fff; max-width: 1264px; margin: 2em auto; padding: 0 1em }
table { border-collapse: collapse }
th, td { text-align: left; vertical-align: top; padding: .25em 1.5em .25em 0; border-bottom: 1px solid #dde; white-space: pre-line }
tr:target { background: #fdf0d5 }
nav a { margin-right: 1em }
pre { overflow-x: auto }
svg a:hover rect { stroke-width: 2 }
)";

std::string escaped(std::string_view text) {
  std::string html;
  for (const char c : text) html += c == '&' ? "&amp;" : c == '<' ? "&lt;" : std::string(1, c);
  return html;
}

class Table {
 public:
  explicit Table(const std::vector<std::string_view>& titles)
      : html_(format("<table>\n<tr><th>{}</th></tr>\n", fmt::join(titles, "</th><th>"))) {}

  void add(const std::vector<std::string>& cells, const std::string& anchor = "") {
    html_ += anchor.empty() ? "<tr>" : format("<tr id=\"{}\">", anchor);
    for (const std::string& cell : cells) html_ += format("<td>{}</td>", escaped(cell));
    html_ += "</tr>\n";
  }
  [[nodiscard]] std::string html() const { return html_ + "</table>\n"; }

 private:
  std::string html_;
};

struct BuiltModule {
  const Netlist* netlist;
  int copies;
};
using Modules = std::vector<BuiltModule>;

// From the top down, in the order of their first instances.
void list_modules(const Netlist& netlist, Modules& modules) {
  auto known = std::ranges::find(modules, &netlist, &BuiltModule::netlist);
  if (known == modules.end()) known = modules.insert(known, {&netlist, 0});
  ++known->copies;
  for (const Instance& instance : netlist.instances) {
    if (instance.netlist != nullptr) list_modules(*instance.netlist, modules);
  }
}

std::string summary(const Shape& s) {
  const Target& target = s.target;
  const int items = target.warps * target.lanes;
  const std::string whole =
      !s.signals
          ? ""
          : format("<p>{} and {}, running {} at a time, with {}. Each core has:</p>\n",
                   counted(s.cores, "core"), counted(s.queues, "queue"), counted(s.slots, "kernel"),
                   s.config.l2.enabled ? byte_size(s.config.l2.size) + " of L2" : "no L2");
  return whole + format(
                     "<p>{} of {} under {}: {} at once, with {} each when the core is full. {} of "
                     "L1 and {} of "
                     "group memory, behind {}-bit AXI4.</p>\n",
                     counted(target.warps, "warp"), counted(target.lanes, "lane"),
                     counted(target.schedulers, "scheduler"), counted(items, "work-item"),
                     counted(target.register_budget(items), "register"),
                     byte_size(s.config.l1.size), byte_size(target.group_memory_bytes), s.bus_bits);
}

// A module's description says "Latency: ..." and then perhaps "Hazards: ...".
std::string units(const Modules& modules) {
  Table table({"Module", "Copies", "Function", "Latency and hazards"});
  for (const auto& [netlist, copies] : modules) {
    const std::string& text = netlist->description;
    const size_t timing = std::min(text.find("Latency: "), text.size());
    table.add({netlist->name, std::to_string(copies),
               text.substr(0, text.find_last_not_of("\n ", timing - 1) + 1), text.substr(timing)},
              netlist->name);
  }
  return table.html();
}

std::string datapaths() {
  std::string html;
  for (const EmbeddedFile& cell : cell_files()) {
    if (cell.name != "heddle_sp.v" && cell.name != "heddle_sfu_lane.v") continue;
    html += format("<h3>{}</h3>\n<pre>", cell.name);
    std::istringstream lines{std::string(cell.text)};
    for (std::string line; std::getline(lines, line) && line.starts_with("//");) {
      html += escaped(line.substr(2)) + '\n';
    }
    html += "</pre>\n";
  }
  return html;
}

std::string memories(const Modules& modules) {
  Table table({"Module", "Arrays", "Count", "Words", "Bits in a word", "Size of all"});
  int64_t total = 0;
  for (const auto& [netlist, copies] : modules) {
    // Banks and lanes differ only in the numbers in their names.
    std::map<std::tuple<std::string, int, int>, int> arrays;
    for (const Net& net : netlist->nets) {
      if (net.kind != NetKind::memory || net.depth <= 2) continue;
      std::string name;
      for (const char c : net.name) {
        const bool numbers = std::isdigit(c) != 0 && name != "l";  // The L1 keeps its name.
        if (!numbers || !name.ends_with('*')) name += numbers ? '*' : c;
      }
      arrays[{name, net.depth, net.width}] += copies;
    }
    for (const auto& [array, count] : arrays) {
      const auto& [name, depth, width] = array;
      const int64_t bits = int64_t{count} * depth * width;
      total += bits;
      table.add({netlist->name, name, std::to_string(count), std::to_string(depth),
                 std::to_string(width), byte_size((bits + 7) / 8)});
    }
  }
  return format(
      "<p>The generated arrays of more than two words hold {}. Synthesis may copy one for each of "
      "its read ports.</p>\n{}",
      counted(total, "bit"), table.html());
}

std::string ports(const Netlist& top) {
  // By interface, and then inputs before outputs.
  std::map<std::string, std::array<std::vector<std::string>, 2>> interfaces;
  for (const Net* port : top.ports) {
    size_t prefix = 0;
    // All but clk, rst and irq start with two words that name their interface.
    if (const size_t first = port->name.find('_'); first != std::string::npos)
      prefix = port->name.find('_', first + 1) + 1;
    interfaces[port->name.substr(0, prefix)][port->is_output ? 1 : 0].push_back(
        port->name.substr(prefix) + (port->width == 1 ? "" : format("[{}:0]", port->width - 1)));
  }
  Table table({"Prefix", "Inputs", "Outputs"});
  for (const auto& [prefix, sides] : interfaces) {
    table.add(
        {prefix, format("{}", fmt::join(sides[0], ", ")), format("{}", fmt::join(sides[1], ", "))});
  }
  return table.html();
}

std::string features(const Target& target) {
  Table table({"Feature", "Built", "Instructions"});
  for (const auto& [feature, name] : {std::pair{Feature::none, "Integers, memory and control"},
                                      {Feature::floating, "Floating point"},
                                      {Feature::native, "Native functions"},
                                      {Feature::atomics, "Atomics"},
                                      {Feature::doubles, "Doubles"},
                                      {Feature::vectors, "Vector accesses"}}) {
    std::vector<std::string_view> mnemonics;
    for (const InstructionRow& row : instruction_table) {
      if (row.feature == feature) mnemonics.push_back(row.mnemonic);
    }
    table.add({name, target.has(feature) ? "yes" : "no", format("{}", fmt::join(mnemonics, " "))});
  }
  for (const PluginInstruction& added : plugin_instructions()) {
    if (target.has(added.row)) table.add({"From a plugin", "yes", added.signature});
  }
  return table.html();
}

std::string policies(const Config::Scheduler& scheduler) {
  Table table({"Policy", "Number in the policy register", "Its own registers"});
  for (const std::string& name : scheduler.policies) {
    std::vector<std::string> registers;
    for (const Tuning& row : declarations().parameters) {
      if (row.policy == name) registers.push_back(format("{} = {}", row.name, row.of(scheduler)));
    }
    table.add({name + (name == scheduler.policy ? " (chosen)" : ""),
               std::to_string(policy_number(name)), format("{}", fmt::join(registers, ", "))});
  }
  return table.html();
}

std::string keys(const Config& config) {
  Table table({"Key", "Value", "The preset's, if other", "Sets", "Meaning"});
  for (const Key& key : config_keys(config)) {
    const KeyValue value = key.value(config);
    const KeyValue original = key.value(preset(config.preset));
    const char* sets = is_register_key(key.name) ? "a register" : "hardware";
    table.add({std::string(key.name), to_toml(value), value == original ? "" : to_toml(original),
               key.section() == "memory" || key.section() == "dram" ? "the testbench" : sets,
               std::string(key.meaning)});
  }
  return table.html();
}

}  // namespace

std::string datasheet(const Config& config, TracePorts trace) {
  const Shape shape{config, trace == TracePorts::with};
  Design design("heddle_");
  const Netlist& top = design.define("gpu", [&](Module& m) { gpu(m, shape); });
  Modules modules;
  list_modules(top, modules);

  std::string links;
  std::string sections;
  for (const auto& [title, html] : {std::pair{"Units", units(modules)},
                                    {"Datapaths", datapaths()},
                                    {"Memories", memories(modules)},
                                    {"Ports", ports(top)},
                                    {"Features", features(shape.target)},
                                    {"Policies", policies(config.scheduler)},
                                    {"Keys", keys(config)}}) {
    links += format("<a href=\"#{0}\">{0}</a>", title);
    sections += format("<h2 id=\"{0}\">{0}</h2>\n{1}", title, html);
  }
  const bool changed = to_toml(config) != to_toml(preset(config.preset));
  return format(
      "<!DOCTYPE html>\n<html lang=\"en\">\n<head><meta charset=\"utf-8\"/><title>{0}</title>"
      "<style>{1}</style></head>\n<body>\n<h1>{0}</h1>\n{2}<nav>{3}</nav>\n{4}{5}</body>\n</"
      "html>\n",
      format("Heddle GPU: {}{}", config.preset, changed ? ", with changes" : ""), style,
      summary(shape), links, block_diagram(shape), sections);
}

}  // namespace heddle
