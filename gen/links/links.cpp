#include "gen/links/links.h"

#include <ranges>

#include "gen/config/plugins.h"
#include "gen/links/opcodes.h"

namespace heddle::gen {
namespace {

Layout instruction_identity(const Shape& s) {
  return {{"slot", s.slot_bits},
          {"pc", pc_bits},
          {"mask", s.lanes},
          {"opcode", opcode_bits},
          {"d", register_bits},
          {"entry", s.entry_bits},
          {"immediate", word_bits},
          {"ftz", 1},
          {"segment", field::segment.width},
          {"fresh", 1}};
}

}  // namespace

std::string partition_prefix(int partition) { return "s" + std::to_string(partition) + "_"; }

std::string slot_prefix(int slot) { return "k" + std::to_string(slot) + "_"; }
std::string for_slot(int slot) { return "for_" + slot_prefix(slot); }

Layout payload(Layout link) {
  std::erase_if(link, [](const Field& field) { return field.name == "valid"; });
  return link;
}

void add_unit(Module& m, const Shape& s, const std::string& name,
              void (*unit)(Module&, const Shape&), Wiring wiring, Location location) {
  wiring.leading = "trace_";
  m.instance(
      {"u_" + wiring.prefix + name, location}, name, [&](Module& inner) { unit(inner, s); },
      wiring);
}

Layout kernel_link(const Shape& s) {
  return typed("kernel", {{"code_base", s.slots * address_bits},
                          {"kernarg_base", s.slots * address_bits},
                          {"kernarg_size", s.slots * s.segment_size_bits},
                          {"group_size", s.slots * s.segment_size_bits},
                          {"private_size", s.slots * s.segment_size_bits}});
}

Layout start_link(const Shape& s) {
  return typed("start", {{"valid", 1},
                         {"slot", s.slot_bits},
                         {"warp", s.core_warp_bits},
                         {"mask", s.lanes},
                         {"group", s.group_bits},
                         {"ends_group", 1},
                         {"register_base", s.row_bits},
                         {"group_base", s.group_address_bits},
                         {"private_base", address_bits}});
}

Layout launch_link(const Shape& s) {
  return typed("launch", {{"valid", 1},
                          {"slot", s.slot_bits},
                          {"warp", s.warp_bits},
                          {"mask", s.lanes},
                          {"register_base", s.row_bits}});
}

Layout preload_link(const Shape& s) {
  return typed("preload", {{"valid", 1},
                           {"d", register_bits},
                           {"mask", s.lanes},
                           {"value", word_bits},
                           {"by_lane", 1}});
}

Layout fault_link(const Shape& s, int warp_bits) {
  return typed("fault", {{"valid", 1},
                         {"cause", fault_bits},
                         {"core", s.core_bits},
                         {"slot", s.slot_bits},
                         {"warp", warp_bits},
                         {"lane", s.lane_bits},
                         {"pc", pc_bits},
                         {"address", address_bits}});
}

Layout tuning_link(const Shape& s) {
  Layout layout{{"policy", 8}};
  for (const Tuning& row : declarations().parameters) {
    if (row.is_built(s.config)) layout.push_back({row.name, row.bits});
  }
  return layout;
}

Layout l1_link(const Shape& s) {
  Layout events{{"hit", 1}, {"miss", 1}, {"stall", 1}};
  if (!s.policies_watch) return events;
  return events + Layout{{"merge", 1},
                         {"first", 1},
                         {"warp", s.core_warp_bits},
                         {"line", s.line_bits},
                         {"evicts", 1},
                         {"evicted_warp", s.core_warp_bits},
                         {"evicted_line", s.line_bits},
                         {"free_mshrs", count_bits(s.config.l1.mshrs)},
                         {"awaited_by", s.core_warps}};
}

Layout probe_link(const Shape& s) {
  return typed("probe", {{"state", warp_state_bits},
                         {"depth", s.lane_bits},
                         {"pc", pc_bits},
                         {"mask", s.lanes},
                         {"slot", s.slot_bits}});
}

Layout path_layout(const Shape& s) {
  return {{"slot", s.slot_bits}, {"pc", pc_bits}, {"mask", s.lanes}, {"reconvergence", pc_bits}};
}

Layout fetched_link(const Shape& s) {
  return typed("fetched", {{"valid", 1},
                           {"slot", s.slot_bits},
                           {"warp", s.warp_bits},
                           {"pc", pc_bits},
                           {"mask", s.lanes}});
}

Layout decoded_layout(const Shape& s) {
  return instruction_identity(s) + Layout{{"a", register_bits},  {"b", register_bits},
                                          {"c", register_bits},  {"from_register", 3},
                                          {"from_immediate", 3}, {"early", s.span_bits}};
}

Layout execute_link(const Shape& s) {
  return typed("execute", instruction_identity(s) + Layout{{"sp", 1},
                                                           {"sfu", 1},
                                                           {"lsu", 1},
                                                           {"control", 1},
                                                           {"dp", s.has_dp ? 1 : 0},
                                                           {"early_words", s.span_bits > 0 ? 1 : 0},
                                                           {"warp", s.warp_bits},
                                                           {"row", s.row_bits},
                                                           {"a", s.data_bits},
                                                           {"b", s.data_bits},
                                                           {"c", s.data_bits}});
}

Layout result_link(const Shape& s, int warp_bits) {
  return typed("result", {{"valid", 1},
                          {"warp", warp_bits},
                          {"d", register_bits},
                          {"entry", s.entry_bits},
                          {"mask", s.lanes},
                          {"last", 1},
                          {"writes", 1},
                          {"slot", s.slot_bits},
                          {"data", s.data_bits}});
}

Layout write_link(const Shape& s) {
  return typed("write", {{"valid", 1},
                         {"warp", s.warp_bits},
                         {"d", register_bits},
                         {"row", s.row_bits},
                         {"mask", s.lanes},
                         {"slot", s.slot_bits},
                         {"data", s.data_bits}});
}

Layout release_link(const Shape& s) {
  return typed("release", {{"valid", 1}, {"warp", s.warp_bits}, {"entry", s.entry_bits}});
}

Layout line_request_link(const Shape& s) {
  return typed("line_request", {{"valid", 1},
                                {"core", s.core_bits},
                                {"slot", s.slot_bits},
                                {"write", 1},
                                {"line", s.line_bits},
                                {"data", s.line_bytes * 8},
                                {"strobes", s.line_bytes}});
}

Layout atomic_link(const Shape& s) {
  return typed("atomic", {{"valid", 1},
                          {"core", s.core_bits},
                          {"slot", s.slot_bits},
                          {"opcode", opcode_bits},
                          {"word", address_bits - 2},
                          {"b", word_bits},
                          {"c", word_bits}});
}

Layout atomic_answer_link(const Shape& s) {
  return typed("atomic_answer", {{"valid", 1},
                                 {"failed", 1},
                                 {"core", s.core_bits},
                                 {"slot", s.slot_bits},
                                 {"line", s.line_bits},
                                 {"value", word_bits}});
}

Layout code_request_link(const Shape& s) {
  return typed(
      "code_request",
      {{"valid", 1}, {"core", s.core_bits}, {"slot", s.slot_bits}, {"address", address_bits}});
}

Layout packet_request_link() {
  return typed("packet_request", {{"valid", 1}, {"address", address_bits}});
}

Layout beat_link(const Shape& s) {
  return typed("beat", {{"valid", 1}, {"last", 1}, {"data", s.bus_bits}, {"error", 1}});
}

Signal kernel_joins(Module& m, const Shape& s) {
  return s.slots > 1 ? m.input("kernel_joins") : zeros(1);
}

void sort_faults(Module& m, const Shape& s, const std::string& prefix,
                 const std::vector<Bundle>& faults) {
  const Layout link = fault_link(s, s.core_warp_bits);
  for (int k = 0; k < s.slots; ++k) {
    const Name name = prefix + for_slot(k) + "fault";
    const Signal valid = m.reg(name.dot("valid"), {.reset = 0});
    const Bundle fault = m.regs(name, payload(link));
    valid.next(0);
    for (const Bundle& source : faults | std::views::reverse) {
      m.when(source["valid"] & (source["slot"] == k), [&] {
        valid.next(1);
        fault.next(source);
      });
    }
    m.output(name, link, fault.with({{"valid", valid}}));
  }
}

Bundle bus_fault(const Shape& s, const Signal& valid, const Signal& core, const Signal& slot,
                 const Signal& address) {
  return blank(fault_link(s, s.core_warp_bits))
      .with({{"valid", valid},
             {"cause", constant(Fault::bus_error)},
             {"core", core},
             {"slot", slot},
             {"address", address}});
}

}  // namespace heddle::gen
