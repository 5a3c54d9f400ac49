#include "gen/describe/diagram.h"

#include <fmt/format.h>

#include <cmath>
#include <vector>

#include "gen/core/cells.h"
#include "isa/counters.h"

namespace heddle::gen {
namespace {

using fmt::format;

// Places are in columns and rows, and a whole number is the middle of a box.
struct Point {
  double column;
  double row;

  [[nodiscard]] double x() const { return 122 + 204 * column; }
  [[nodiscard]] double y() const {
    return 56 + 142 * row + (row > 0.5 ? 24 : 0) + (row > 2.5 ? 20 : 0) + (row > 4.7 ? 12 : 0);
  }
};
constexpr int box_width = 172;
constexpr int box_height = 96;

struct Box {
  Point place;
  std::string title;
  std::string module;  // None for what is outside the GPU.
  std::vector<std::string> facts;
  bool stores = false;
};

std::vector<Box> dispatch_boxes(const Shape& s) {
  std::vector<Box> boxes{
      {{0, 0}, "Host", "", {"s_axil: AXI4-Lite", "irq"}},
      {{1, 0}, "Control registers", "control_registers", {"with the counters", "of each kernel"}},
      {{2, 0}, "Command processor", "command_processor", {counted(s.queues, "AQL queue")}},
      {{3, 0}, "Kernel slots", "kernel_slot", {counted(s.slots, "kernel") + " at a time"}},
      {{4, 0},
       "Placer and starter",
       "group_placer",
       {"for each core:", counted(s.target.groups, "resident group"),
        counted(s.target.warps, "resident warp")}}};
  if (s.signals)
    boxes.push_back(
        {{5, 0}, "Sharing control", "sharing_control", {s.config.gpu.sharing + " (chosen)"}});
  return boxes;
}

// From memory to the cores.
std::vector<Box> port_boxes(const Shape& s) {
  const Config& c = s.config;
  std::vector<Box> boxes{
      {{0, 5},
       "Testbench memory",
       "",
       {byte_size(int64_t{c.memory.size_mib} << 20),
        "latency " + counted(c.memory.latency, "cycle"),
        c.has_dram() ? counted(c.dram.channels, "channel") + " of " + c.dram.standard
                     : counted(c.memory.bytes_per_cycle, "byte") + " a cycle"}},
      {{s.requesters > 1 ? 1.0 : 4.0, 5},
       "Memory port",
       "memory_port",
       {format("{}: AXI4, {} bits", s.channels == 1 ? "m_axi" : counted(s.channels, "master"),
               s.bus_bits),
        counted(s.line_beats, "beat") + " a line", counted(c.axi.writes, "write") + " in flight"}}};
  if (s.requesters == 1) return boxes;
  boxes.push_back({{2, 5}, "Memory arbiter", "memory_arbiter", {"a request every", "other cycle"}});
  if (c.l2.enabled)
    boxes.push_back(
        {{3, 5},
         "L2",
         "l2_bank",
         {byte_size(c.l2.size), counted(c.l2.banks, "bank") + " × " + counted(c.l2.ways, "way")},
         true});
  boxes.push_back({{4, 5},
                   c.l2.enabled ? "Ports and crossbar" : "Core ports",
                   c.l2.enabled ? "crossbar" : "core_port",
                   {counted(s.cores, "core")}});
  return boxes;
}

std::vector<Box> partition_boxes(const Shape& s) {
  const Config& c = s.config;
  std::vector<std::string> policies{""};
  for (const std::string& name : c.scheduler.policies) {
    if (policies.back().size() + name.size() > 25) policies.emplace_back();
    policies.back() += (policies.back().empty() ? "" : " ") + name;
  }
  const int sfu_lanes = std::min(c.core.sfu_lanes, s.lanes);
  const int64_t registers = int64_t{s.target.register_rows} * s.lanes;
  const auto built = [&](const InstructionRow& row) { return s.target.has(row); };
  return {
      {{0, 1},
       "Fetch",
       "fetch",
       {counted(s.warps, "warp"), c.core.fair_fetch ? "fair turns" : "plain round-robin"}},
      {{1, 1},
       "Decode",
       "decode",
       {counted(std::ranges::count_if(instructions_for(s.target), built), "opcode")}},
      {{2, 1},
       "I-buffer, scoreboard",
       "instruction_buffer",
       {"for each warp:", counted(s.buffer_depth, "instruction") + " buffered",
        format("{} unfinished", s.entries)},
       true},
      {{3, 1}, "Scheduler", "scheduler", policies},
      {{4, 1},
       "Operand collector",
       "operand_collector",
       {format("{} a cycle", counted(s.register_banks * c.registers.read_ports, "read")),
        format("of {} bits", s.data_bits)}},
      {{5, 1},
       "Register file",
       "register_file",
       {byte_size(4 * registers), counted(registers, "register"),
        counted(s.register_banks, "bank") + " × " + counted(s.bank_rows, "row"),
        counted(c.registers.read_ports, "read port") + " each"},
       true},
      {{1, 2}, "SIMT stack", "simt_stack", {"branches, barriers", format("{}-bit masks", s.lanes)}},
      {{3, 2},
       "SP",
       "sp_unit",
       {counted(s.lanes, "lane"), s.target.floating ? "integer and binary32" : "integer only",
        s.has_dp ? format("a DP unit of {} beside it", std::min(c.core.double_lanes, s.lanes))
                 : format("{} stages", sp_latency)}},
      {{4, 2},
       "SFU",
       "sfu_unit",
       {counted(sfu_lanes, "lane"), counted(s.lanes / sfu_lanes, "beat") + " a warp",
        s.target.native ? "with native functions" : "no native functions"}},
      {{5, 2}, "Write-back", "write_back", {format("{} bits wide", s.data_bits)}}};
}

std::vector<Box> memory_boxes(const Shape& s) {
  const Config& c = s.config;
  return {
      {{0, 3},
       "Instruction cache",
       "instruction_cache",
       {format("{} × {}", s.partitions, byte_size(c.icache.size)),
        format("{}-byte lines", c.icache.line)},
       true},
      {{1, 3}, "Barriers", "barriers", {counted(s.target.groups, "group")}},
      {{2, 3},
       "Address unit",
       "address_unit",
       {format("{} of {}", counted(s.partitions, "queue"), c.lsu.queue), counted(s.lanes, "lane")}},
      {{3, 3},
       "Coalescer",
       "coalescer",
       {counted(s.beat_lanes, "lane") + " a beat",
        c.lsu.coalescing ? "a request for each line" : "a request for each lane"}},
      {{4, 3},
       "Bank arbiter",
       "bank_arbiter",
       {counted(s.beat_lanes, "lane") + " × " + counted(s.banks, "bank")}},
      {{5, 3},
       "Load return",
       "load_return",
       {counted(s.banks, "bank") + " × " + counted(s.beat_lanes, "lane")}},
      {{3, 4},
       "L1 tags, MSHRs",
       "l1_tags",
       {counted(s.sets, "set") + " × " + counted(s.ways, "way"),
        format("{} index, {}", c.l1.index, c.l1.replacement),
        counted(c.l1.mshrs, "MSHR") + " × " + counted(c.l1.merges, "load")},
       true},
      {{4, 4},
       "Access control",
       "access_control",
       {format("stores {} the line", c.l1.on_write),
        c.l1.bypass_after == 0 ? "no bypass"
                               : "bypass after " + counted(c.l1.bypass_after, "line")}},
      {{5, 4},
       "Data banks",
       "data_banks",
       {"L1: " + byte_size(c.l1.size), format("in {}-byte lines", s.line_bytes),
        "group memory: " + byte_size(c.group_memory.size), "in " + counted(s.group_banks, "bank")},
       true}};
}

std::string draw(const Box& box) {
  const double x = box.place.x();
  const double top = box.place.y() - box_height / 2.0;
  const char* fill = box.module.empty() ? "#eee" : box.stores ? "#fdf0d5" : "#e3eefa";
  std::string text =
      format(R"(<rect x="{}" y="{}" width="{}" height="{}" rx="5" fill="{}" stroke="#456"/>)"
             R"(<text x="{}" y="{}" font-weight="bold">{}</text>)",
             x - box_width / 2.0, top, box_width, box_height, fill, x, top + 20, box.title);
  double y = top + 22;
  for (const std::string& fact : box.facts) {
    text += format(R"(<text x="{}" y="{}" font-size="12">{}</text>)", x, y += 16, fact);
  }
  return box.module.empty() ? text + '\n'
                            : format("<a href=\"#heddle_{}\">{}</a>\n", box.module, text);
}

// Around the boxes from `first` to `last`. Copies of it show as cards behind.
std::string frame(const std::string& title, Point first, Point last, int margin, int copies = 1) {
  const double left = first.x() - box_width / 2.0 - margin;
  const double top = first.y() - box_height / 2.0 - 2 * margin - 4;
  std::string text;
  for (int copy = copies - 1; copy >= 0; --copy) {
    text +=
        format(R"(<rect x="{}" y="{}" width="{}" height="{}" rx="8" fill="#fff" stroke="#9ab"/>)",
               left + 3 * copy, top + 3 * copy, last.x() + box_width / 2.0 + margin - left,
               last.y() + box_height / 2.0 + margin - top);
  }
  return text +
         format(R"(<text x="{}" y="{}" text-anchor="start" font-size="12" fill="#456">{}</text>)"
                "\n",
                left + 8, top + 15, title);
}

// Along rows and columns, from the edge of the box at one end to the edge of that at the other.
std::string arrow(const std::vector<Point>& path, bool both_ways = false) {
  const auto edge = [](Point end, Point towards) {
    const bool in_box = std::abs(end.row - std::round(end.row)) < 0.3;
    const auto step = [&](double distance, int size) {
      return distance == 0 || !in_box ? 0 : std::copysign(size / 2.0, distance);
    };
    return format(" {},{}", end.x() + step(towards.column - end.column, box_width),
                  end.y() + step(towards.row - end.row, box_height));
  };
  std::string points = edge(path[0], path[1]);
  for (size_t i = 1; i + 1 < path.size(); ++i) points += format(" {},{}", path[i].x(), path[i].y());
  return format(
      R"svg(<polyline points="{}{}" fill="none" stroke="#234" marker-end="url(#head)"{}/>)svg"
      "\n",
      points, edge(path.back(), path[path.size() - 2]),
      both_ways ? R"svg( marker-start="url(#tail)")svg" : "");
}

std::string arrows(const Shape& s) {
  using Paths = std::vector<std::vector<Point>>;
  std::string text;
  for (const auto& path : Paths{{{1, 0}, {2, 0}},
                                {{2, 0}, {3, 0}},
                                {{3, 0}, {4, 0}},
                                {{4, 0}, {4, 0.42}, {0.3, 0.42}, {0.3, 1}},
                                {{0, 1}, {1, 1}},
                                {{1, 1}, {2, 1}},
                                {{2, 1}, {3, 1}},
                                {{3, 1}, {4, 1}},
                                {{5, 1}, {4, 1}},
                                {{4, 1}, {4, 2}},
                                {{4, 1.5}, {1, 1.5}, {1, 2}},
                                {{3, 1.5}, {3, 2}},
                                {{2, 1.5}, {2, 3}},
                                {{1, 2}, {0.2, 2}, {0.2, 1}},
                                {{0, 3}, {0, 1}},
                                {{3, 2}, {3, 2.44}, {4.8, 2.44}, {4.8, 2}},
                                {{4, 2}, {5, 2}},
                                {{5, 2}, {5, 1}},
                                {{2, 3}, {3, 3}},
                                {{3, 3}, {4, 3}},
                                {{4, 3}, {4, 4}},
                                {{4, 4}, {5, 4}},
                                {{5, 4}, {5, 3}},
                                {{5, 3}, {5, 2}}}) {
    text += arrow(path);
  }
  for (const auto& path : Paths{{{0, 0}, {1, 0}}, {{1, 2}, {1, 3}}, {{3, 4}, {4, 4}}}) {
    text += arrow(path, true);
  }
  if (s.signals) text += arrow({{5, 0}, {4, 0}});
  const double code = s.requesters > 1 ? 2 : 3.8;
  text += arrow({{code, 5}, {code, 4.62}, {0, 4.62}, {0, 3}}) + arrow({{4, 4}, {4, 5}}, true);
  const std::vector<Box> boxes = port_boxes(s);
  for (size_t i = 1; i < boxes.size(); ++i)
    text += arrow({boxes[i - 1].place, boxes[i].place}, true);
  return text;
}

}  // namespace

std::string counted(int64_t count, std::string_view noun) {
  std::string digits = std::to_string(count);
  for (size_t at = digits.size(); at > 3;) digits.insert(at -= 3, ",");
  return format("{} {}{}", digits, noun, count == 1 ? "" : "s");
}

std::string byte_size(int64_t bytes) {
  if (bytes < 1024) return format("{} B", bytes);
  const double kib = static_cast<double>(bytes) / 1024;
  return kib < 1024 ? format("{:.4g} KiB", kib) : format("{:.4g} MiB", kib / 1024);
}

std::string block_diagram(const Shape& s) {
  std::string svg =
      R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1264 886" font-family="sans-serif" )"
      R"(font-size="13" text-anchor="middle" role="img" aria-label="Block diagram"><defs>)"
      R"(<marker id="head" markerWidth="9" markerHeight="8" refX="9" refY="4" orient="auto">)"
      R"(<path d="M0 0 9 4 0 8z" fill="#234"/></marker>)"
      R"(<marker id="tail" markerWidth="9" markerHeight="8" refY="4" orient="auto">)"
      R"(<path d="M9 0 0 4 9 8z" fill="#234"/></marker></defs>)";
  svg += frame(s.cores > 1 ? format("Core × {}", s.cores) : "Core", {0, 1}, {5, 4}, 22,
               std::min(s.cores, 4));
  svg += frame(format("Partition × {}", s.partitions), {0, 1}, {5, 2.11}, 9, s.partitions);
  svg += frame("LSU", {2, 3}, {5, 4}, 8);
  svg += arrows(s);
  for (const auto& boxes :
       {dispatch_boxes(s), partition_boxes(s), memory_boxes(s), port_boxes(s)}) {
    for (const Box& box : boxes) svg += draw(box);
  }
  return svg + "</svg>\n";
}

}  // namespace heddle::gen
