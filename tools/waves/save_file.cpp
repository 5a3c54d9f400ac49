#include "tools/waves/save_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "gen/dispatch/units.h"
#include "support/files.h"
#include "tools/waves/stages.h"

namespace heddle {
namespace {

namespace fs = std::filesystem;

// GTKWave's flags for the traces that follow an @ line.
enum Flag : unsigned {
  in_hex = 0x2,
  in_decimal = 0x4,
  in_binary = 0x8,
  right_aligned = 0x20,
  blank = 0x200,
  translated = 0x2000,
  closed = 0x400000,
  group_begin = 0x800000,
  group_end = 0x1000000,
};

constexpr uint64_t cycle_time = 1000;  // A cycle is a second, and GTKWave counts milliseconds.
constexpr uint64_t cycles_before_marker = 3;
constexpr double zoom = -11.2;  // A cycle is wide enough for most mnemonics.

// 0 if the design has no such signal.
int width_of(const hdl::Netlist& module, std::string_view path) {
  const size_t dot = path.find('.');
  if (dot == std::string_view::npos) {
    const auto net = std::ranges::find(module.nets, path, &hdl::Net::name);
    return net == module.nets.end() ? 0 : net->width;
  }
  const auto inner = std::ranges::find(module.instances, path.substr(0, dot), &hdl::Instance::name);
  return inner == module.instances.end() ? 0 : width_of(*inner->netlist, path.substr(dot + 1));
}

std::string row_text(const WaveRow& row, const hdl::Netlist& top, const std::string& names_file) {
  std::string signals;
  for (const std::string& signal : row.signals) {
    const int width = width_of(top, signal);
    if (width == 0) return "";
    const std::string name = fmt::format("TOP.{}.{}{}", top.name, signal,
                                         width == 1 ? "" : fmt::format("[{}:0]", width - 1));
    if (row.signals.size() == 1 || width == 1) {
      signals += ' ' + name;
      continue;
    }
    for (int bit = 0; bit < width; ++bit) signals += fmt::format(" ({}){}", bit, name);
  }
  const bool joined = row.signals.size() > 1;
  unsigned flags = row.shown == Shown::hex      ? in_hex
                   : row.shown == Shown::binary ? in_binary
                                                : in_decimal;
  if (row.shown == Shown::by_name) flags = translated | (joined ? in_binary : in_decimal);
  return fmt::format("@{:x}\n{}{}{{{}}}{}\n", flags | right_aligned,
                     row.shown == Shown::by_name ? "^1 " + names_file + '\n' : "",
                     joined ? '#' : '+', row.label, signals);
}

// A save file has no escapes, and a line of it can start a program.
std::string on_one_line(const fs::path& path) {
  std::string text = fs::absolute(path).lexically_normal();
  std::ranges::replace_if(text, [](char c) { return c == '\n' || c == '\r'; }, '?');
  return text;
}

}  // namespace

std::vector<fs::path> companions_of(const fs::path& wave) {
  if (std::error_code ignored; fs::is_other(wave, ignored)) return {};
  const std::string stem = has_extension(wave, ".fst") ? fs::path(wave).replace_extension() : wave;
  return {stem + ".gtkw", stem + ".gtkw.names"};
}

void write_save_file(const Config& config, const fs::path& wave, uint64_t cycle) {
  const std::vector<fs::path> files = companions_of(wave);
  if (files.empty()) return;
  const gen::Shape shape{config};
  hdl::Design design("heddle_");
  const hdl::Netlist& top = design.define("gpu", [&](hdl::Module& m) { gen::gpu(m, shape); });

  // Knowing where the save file once was, GTKWave finds the other two after all have moved.
  std::string text = fmt::format(
      "[*] Written by Heddle. A second is a cycle.\n[dumpfile] \"{}\"\n[savefile] \"{}\"\n"
      "[timestart] {}\n[size] 1600 1000\n[sst_width] 200\n[signals_width] 240\n[treeopen] TOP.\n"
      "*{:.6f} {}\n",
      on_one_line(wave), on_one_line(files[0]),
      (cycle - std::min(cycle, cycles_before_marker)) * cycle_time, zoom, cycle * cycle_time);
  for (const WaveStage& stage : wave_stages(config)) {
    const unsigned flags = stage.open ? blank : blank | closed;
    text += fmt::format("@{:x}\n-{}\n", flags | group_begin, stage.title);
    for (const WaveRow& row : stage.rows) text += row_text(row, top, on_one_line(files[1]));
    text += fmt::format("@{:x}\n-{}\n", flags | group_end, stage.title);
  }
  write_file(files[1], wave_names());
  // One that GTKWave has saved holds the user's own arrangement.
  const bool is_users =
      fs::exists(files[0]) &&
      read_file(files[0], SIZE_MAX).find("[*] GTKWave Analyzer") != std::string::npos;
  if (!is_users) write_file(files[0], text);
}

SaveFileAtFirstIssue::SaveFileAtFirstIssue(Config config, fs::path wave, uint64_t from, uint64_t to,
                                           TraceObserver* next)
    : config_(std::move(config)), wave_(std::move(wave)), from_(from), to_(to), next_(next) {}

void SaveFileAtFirstIssue::begin_kernel(uint32_t slot, const LaunchHints& hints,
                                        const Ports& ports) {
  if (next_ != nullptr) next_->begin_kernel(slot, hints, ports);
}

void SaveFileAtFirstIssue::observe(const GpuTrace& trace) {
  if (next_ != nullptr) next_->observe(trace);
  for (const TraceCycle* core : trace.cores) look_for_issue(*core);
}

void SaveFileAtFirstIssue::end_kernel(uint32_t slot) {
  if (next_ != nullptr) next_->end_kernel(slot);
}

void SaveFileAtFirstIssue::look_for_issue(const TraceCycle& trace) {
  const auto issues = [](const SchedulerTrace& scheduler) { return scheduler.issue.has_value(); };
  if (trace.cycle < from_ || trace.cycle > to_ || std::ranges::none_of(trace.schedulers, issues))
    return;
  from_ = UINT64_MAX;
  write_save_file(config_, wave_, trace.cycle);
}

}  // namespace heddle
