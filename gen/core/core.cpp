#include "gen/core/units.h"
#include "gen/memory/units.h"

namespace heddle::gen {
namespace {

// A partition's own warp number within the core's.
Signal core_warp(const Shape& s, int k, const Signal& warp) {
  return concat({warp, constant(s.partition_bits, k)});
}

// Offers `link` to the partition that holds `warp`, and answers with that partition's ready.
void route(Module& m, const Shape& s, const std::string& name, const Layout& layout,
           const Bundle& link, const Signal& warp, const std::string& ready) {
  const Signal owner = warp.slice(0, s.partition_bits);
  for (int k = 0; k < s.partitions; ++k) {
    m.wire(partition_prefix(k) + name, layout)
        .drive(link.with(
            {{"valid", link["valid"] & (owner == k)}, {"warp", warp.from(s.partition_bits)}}));
  }
  m.wire(ready).drive(choose(owner, s.partitions,
                             [&](int k) { return m.wire(partition_prefix(k) + name + "_ready"); }));
}

void trace_partition(Module& m, const Shape& s, int k, const Signal& core_id) {
  const std::string from = partition_prefix(k);
  const auto record = [&](const std::string& name, const Bundle& fields) {
    const Bundle traced =
        fields.with({{"core", core_id}, {"warp", core_warp(s, k, fields["warp"])}});
    m.output("trace_" + name + std::to_string(k), traced.layout(), traced);
  };
  record("issue", m.wire(from + "issue", Layout{{"slot", s.slot_bits},
                                                {"warp", s.warp_bits},
                                                {"pc", pc_bits},
                                                {"mask", s.lanes}})
                      .with({{"valid", m.wire(from + "collector_takes")}}));
  record(
      "decode",
      m.wire(from + "fetched", fetched_link(s)).with({{"valid", m.wire(from + "decoded_valid")}}));
  for (const auto& [name, link] : {std::pair{"sp", "sp_write"}, {"write", "late_write"}}) {
    const Bundle write = m.wire(from + link, write_link(s));
    record(name, write.without("row").without("d").with({{"reg", write["d"]}}));
  }
  for (const auto& [name, set] : {std::pair{"resident", "resident"},
                                  {"at_barrier", "at_barrier"},
                                  {"buffered", "next_present"},
                                  {"independent", "next_independent"},
                                  {"ready", "warps_ready"},
                                  {"admitted", "warps_admitted"},
                                  {"allowed", "warps_allowed"},
                                  {"granted", "grant"}}) {
    m.output("trace_warps" + std::to_string(k) + "_" + name, m.wire(from + set, s.warps));
  }
}

// Each scheduler learns its number, and what the policies of all of them report.
void connect_policies(Module& m, const Shape& s) {
  for (int k = 0; k < s.partitions; ++k) {
    m.wire(partition_prefix(k) + "scheduler_id", s.partition_bits).drive(k);
  }
  m.wire("reports", s.partitions * report_bits).drive(gather(s.partitions, [&](int k) {
    return m.wire(partition_prefix(k) + "own_report", report_bits);
  }));
}

}  // namespace

void core(Module& m, const Shape& s) {
  m.describe(
      "Core: the partitions, and the instruction cache, barriers and LSU that they share. Warp w "
      "belongs to partition w mod partitions.");
  const Signal core_id = m.input("core_id", s.core_bits);
  const Bundle start = m.input("start", start_link(s));
  const Bundle preload = m.input("preload", preload_link(s));
  const Signal debug_warp = m.input("debug_warp", s.core_warp_bits);
  m.wire("probe_warp", s.warp_bits).drive(debug_warp.from(s.partition_bits));

  for (int k = 0; k < s.partitions; ++k) {
    add_unit(m, s, "partition", partition, {.prefix = partition_prefix(k)});
  }
  if (s.policies_watch) connect_policies(m, s);
  add_unit(m, s, "instruction_cache", instruction_cache);
  add_unit(m, s, "barriers", barriers);
  add_unit(m, s, "lsu", lsu);

  route(m, s, "launch", launch_link(s), start, start["warp"], "start_ready");
  route(m, s, "preload", preload_link(s), preload, start["warp"], "preload_ready");
  const Bundle loaded = m.wire("loaded", result_link(s, s.core_warp_bits));
  route(m, s, "lsu_result", result_link(s, s.warp_bits), loaded, loaded["warp"], "loaded_ready");

  m.publish({"start_ready", "preload_ready"});

  Bundle report;
  for (int k = 0; k < s.partitions; ++k) {
    const Bundle own = m.wire(partition_prefix(k) + "warp_report", probe_link(s));
    report = k == 0 ? own : mux(debug_warp.slice(0, s.partition_bits) == k, own, report);
    trace_partition(m, s, k, core_id);
  }
  m.output("debug", probe_link(s), report);
  if (s.slots > 1) add_unit(m, s, "memory_gate", memory_gate);
  add_unit(m, s, "kernel_accounts", kernel_accounts);
}

}  // namespace heddle::gen
