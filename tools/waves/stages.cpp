#include "tools/waves/stages.h"

#include <fmt/format.h>

#include <array>

#include "gen/config/plugins.h"
#include "gen/describe/descriptions.h"
#include "isa/counters.h"
#include "isa/policies.h"
#include "isa/registers.h"
#include "isa/trace.h"

namespace heddle {
namespace {

using enum Shown;

constexpr auto access_names =
    std::to_array<std::string_view>({"hit", "miss", "merge", "store", "atomic", "group", "fence"});
static_assert(access_names.size() == static_cast<size_t>(AccessKind::fence) + 1);

// In the order of their precedence.
std::vector<std::string> slot_causes() {
  std::vector<std::string> names;
  for (const CounterRow& row : counter_table) {
    if (row.kind != CounterKind::issue_slot) continue;
    names.emplace(row.counter == Counter::other_kernel ? names.begin() + 1 : names.end(), row.name);
  }
  return names;
}

WaveRow row(Shown shown, const std::string& label, const std::string& signal) {
  return {label, shown, {signal}};
}

// A name while `valid` is high, and a dash otherwise.
WaveRow named(const std::string& label, const std::string& valid, const std::string& signal) {
  return {label, by_name, {valid, signal}};
}

// Where one core's signals are.
struct CorePaths {
  std::string title;
  std::string trace;
  std::string core;
};

std::string of_kernel(const Config& config, const std::string& label, int slot) {
  return config.kernel_slots() == 1 ? label : fmt::format("{} of kernel {}", label, slot);
}

std::vector<WaveRow> slot_rows(const Config& config, const std::string& inside) {
  std::vector<WaveRow> rows;
  rows.reserve(static_cast<size_t>(config.kernel_slots()));
  for (int slot = 0; slot < config.kernel_slots(); ++slot) {
    rows.push_back(named(of_kernel(config, "slot", slot), fmt::format("k{}_running", slot),
                         fmt::format("{}causes_{}", inside, slot)));
  }
  return rows;
}

std::vector<WaveStage> scheduler_stages(const Config& config, const CorePaths& paths, int k) {
  const std::string prefix =
      paths.title + (config.core.schedulers == 1 ? "" : fmt::format("S{} ", k));
  const std::string inside = fmt::format("{}u_s{}_partition.", paths.core, k);
  const auto traced = [&](const char* record, const char* field) {
    return fmt::format("{}{}{}_{}", paths.trace, record, k, field);
  };
  const auto record = [&](const char* title, bool open, WaveRow first, const char* name) {
    return WaveStage{
        prefix + title,
        open,
        {std::move(first), row(decimal, "kernel", traced(name, "slot")),
         row(decimal, "warp", traced(name, "warp")), row(decimal, "pc", traced(name, "pc")),
         row(hex, "mask", traced(name, "mask"))}};
  };

  WaveStage scheduler{prefix + "Scheduler", true, slot_rows(config, inside)};
  for (const char* set : {"resident", "at_barrier", "buffered", "ready", "allowed", "granted"}) {
    scheduler.rows.push_back(row(hex, set, traced("warps", set)));
  }

  WaveStage execute{prefix + "Execute"};
  for (const char* unit : {"sp", "sfu", "lsu", "control"}) {
    execute.rows.push_back(named(unit, inside + "execute_" + unit, inside + "execute_opcode"));
  }
  if (config.target().has(Feature::doubles))
    execute.rows.push_back(named("dp", inside + "execute_dp", inside + "execute_opcode"));
  WaveStage operands{prefix + "Operands", false};
  for (const char* source : {"a", "b", "c"}) {
    operands.rows.push_back(row(hex, source, inside + "execute_" + source));
  }
  WaveStage write_back{prefix + "Write-back", false};
  for (const char* port : {"sp", "write"}) {
    for (const auto& [shown, field] : {std::pair{binary, "valid"},
                                       {decimal, "warp"},
                                       {decimal, "reg"},
                                       {hex, "mask"},
                                       {hex, "data"}}) {
      write_back.rows.push_back(row(shown, fmt::format("{} {}", port, field), traced(port, field)));
    }
  }
  return {
      {prefix + "Fetch",
       false,
       {row(binary, "valid", inside + "fetched_valid"), row(decimal, "pc", inside + "fetched_pc"),
        row(binary, "miss", inside + "fetched_miss")}},
      record("Decode", false,
             named("opcode", traced("decode", "valid"), inside + "instruction_opcode"), "decode"),
      scheduler,
      record("Issue", true, named("opcode", traced("issue", "valid"), inside + "issue_opcode"),
             "issue"),
      operands,
      execute,
      write_back};
}

WaveStage bus(const std::string& title, const std::string& prefix,
              const std::vector<std::string>& signals) {
  WaveStage stage{title, false};
  for (const std::string& signal : signals) stage.rows.push_back(row(hex, signal, prefix + signal));
  return stage;
}

void add_core_stages(const Config& config, const CorePaths& paths, bool open,
                     std::vector<WaveStage>& stages) {
  const auto traced = [&](const char* field) { return paths.trace + field; };
  stages.push_back(
      {paths.title + "Warp start",
       false,
       {row(binary, "valid", traced("start_valid")), row(decimal, "kernel", traced("start_slot")),
        row(decimal, "warp", traced("start_warp")),
        row(decimal, "group x", traced("start_group_x")), row(hex, "mask", traced("start_mask"))}});
  for (int k = 0; k < config.core.schedulers; ++k) {
    for (WaveStage& stage : scheduler_stages(config, paths, k)) {
      stage.open = stage.open && open && k == 0;
      stages.push_back(std::move(stage));
    }
  }
  stages.push_back(
      {paths.title + "LSU and L1",
       open,
       {named("access", traced("access_valid"), traced("access_kind")),
        row(decimal, "kernel", traced("access_slot")), row(decimal, "warp", traced("access_warp")),
        row(decimal, "pc", traced("access_pc")), row(hex, "line", traced("access_address")),
        row(binary, "stall", paths.core + "l1_stall"), row(binary, "fill", traced("fill_valid"))}});
}

WaveStage ordering_stage(const Config& config) {
  WaveStage order{"Ordering point", false};
  for (int bank = 0; bank < (config.l2.enabled ? config.l2.banks : 1); ++bank) {
    const std::string record = fmt::format("trace_b{}_order_", bank);
    order.rows.insert(
        order.rows.end(),
        {named(fmt::format("bank {}", bank), record + "valid", record + "kind"),
         row(decimal, "core", record + "core"), row(hex, "line", record + "address")});
  }
  return order;
}

}  // namespace

std::vector<WaveStage> wave_stages(const Config& config) {
  std::vector<WaveStage> stages{
      {"Launch",
       true,
       {row(binary, "clk", "clk"), row(by_name, "policy", "tuning_policy"),
        row(binary, "busy", "queues_busy"), row(binary, "running", "kernels_running"),
        row(binary, "dying", "kernels_dying")}}};
  for (int slot = 0; slot < config.kernel_slots(); ++slot) {
    stages.front().rows.push_back(named(of_kernel(config, "fault", slot),
                                        fmt::format("k{}_faulted", slot),
                                        fmt::format("k{}_status_cause", slot)));
  }
  for (int core = 0; core < config.gpu.cores; ++core) {
    const std::string own = config.core_prefix(core);
    add_core_stages(config,
                    {config.gpu.cores == 1 ? "" : fmt::format("C{} ", core), "trace_" + own,
                     "u_" + own + "tile.u_core."},
                    core == 0, stages);
  }
  if (config.is_shared()) stages.push_back(ordering_stage(config));
  for (WaveStage& stage : stages) {
    std::erase_if(stage.rows, [&](const WaveRow& one) {
      return one.label == "kernel" && config.kernel_slots() == 1;
    });
  }
  stages.push_back(bus("Memory bus", config.axi_name(0) + "_",
                       {"arvalid", "arready", "araddr", "rvalid", "rready", "rdata", "awvalid",
                        "awready", "awaddr", "wvalid", "wready", "wdata", "wstrb", "bvalid"}));
  stages.push_back(bus("Control bus", "s_axil_",
                       {"awvalid", "awaddr", "wdata", "arvalid", "araddr", "rvalid", "rdata"}));
  return stages;
}

// One file serves every row, because each kind of value has a width of its own, and a filter goes
// by the digits as they would be shown.
std::string wave_names() {
  std::string text;
  const auto add = [&](size_t value, size_t bits, std::string_view name) {
    text += fmt::format("{:0{}b} {}\n", value, bits, name);
  };
  const auto add_with_valid = [&](int width, const std::vector<std::string_view>& names) {
    const auto bits = static_cast<size_t>(width);
    for (size_t value = 0; value < size_t{1} << bits; ++value) {
      add(value, bits + 1, "-");
      if (value < names.size()) add(value | size_t{1} << bits, bits + 1, names[value]);
    }
  };
  std::vector<std::string_view> opcodes{"illegal"};
  for (const InstructionRow& instruction : instruction_table)
    opcodes.push_back(instruction.mnemonic);
  opcodes.resize(first_plugin_opcode, "illegal");
  for (const PluginInstruction& added : plugin_instructions()) opcodes.push_back(added.name);
  add_with_valid(field::opcode.width, opcodes);
  add_with_valid(access_kind_bits, {access_names.begin(), access_names.end()});
  std::vector<std::string_view> faults;
  for (const Description& fault : fault_descriptions()) faults.push_back(fault.name);
  add_with_valid(fault_bits, faults);

  // There is a bit for each cause that holds, and the first of them counts.
  const std::vector<std::string> causes = slot_causes();
  const size_t running = size_t{1} << causes.size();
  for (size_t holds = running / 2; holds < running; ++holds) {
    const auto first = static_cast<size_t>(std::countr_zero(holds));
    add(holds, causes.size() + 1, "-");
    add(running | holds, causes.size() + 1,
        (first == 0 ? "?dark green?" : "?saddle brown?") + causes[first]);
  }
  for (const auto& policy : declarations().policies) {
    text += fmt::format("{} {}\n", policy.number, policy.name);
  }
  return text;
}

}  // namespace heddle
