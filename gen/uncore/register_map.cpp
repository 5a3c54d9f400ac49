#include "gen/uncore/register_map.h"

#include <algorithm>

#include "gen/config/plugins.h"
#include "gen/links/events.h"

namespace heddle::gen {
namespace {

Label label_of(Register offset) {
  const auto* row = std::ranges::find(register_table, offset, &RegisterRow::offset);
  const auto added = std::ranges::find(declarations().parameters, offset, &Tuning::offset);
  std::string name = "REG_";
  for (const char c : row != register_table.end() ? row->name : added->name) {
    name += static_cast<char>(std::toupper(c));
  }
  return {name, static_cast<uint64_t>(offset)};
}

// The registers that describe the hardware.
std::vector<std::pair<Label, Label>> description(const Shape& s) {
  const uint64_t features = (s.signals ? feature_shared : 0) | features_of(s.target);
  uint64_t policies = 0;
  for (const std::string& name : s.config.scheduler.policies)
    policies |= uint64_t{1} << policy_number(name);
  std::vector<std::pair<Label, Label>> cases;
  const auto add = [&](Register offset, auto value) {
    cases.emplace_back(label_of(offset), Label{"", static_cast<uint64_t>(value)});
  };
  add(Register::magic, heddle_magic);
  add(Register::version, register_map_version);
  add(Register::cores, s.config.gpu.cores);
  add(Register::lanes, s.target.lanes);
  add(Register::warps, s.target.warps);
  add(Register::schedulers, s.target.schedulers);
  add(Register::groups, s.target.groups);
  add(Register::register_rows, s.target.register_rows);
  add(Register::register_banks, s.target.register_banks);
  add(Register::register_read_ports, s.target.register_read_ports);
  add(Register::group_memory_bytes, s.target.group_memory_bytes);
  add(Register::features, features);
  add(Register::policies, policies);
  if (!s.config.plugins.empty()) add(Register::plugins, plugins_checksum(s.config));
  if (!s.signals) return cases;
  add(Register::queues, s.queues);
  add(Register::kernel_slots, s.slots);
  add(Register::l2_bytes, s.config.l2.enabled ? s.config.l2.size : 0);
  return cases;
}

}  // namespace

RegisterMap::RegisterMap(Module& m, const Shape& s) : m_(m), s_(s) {
  const Bundle bus = m.input("s_axil", Layout{{"awaddr", register_address_bits},
                                              {"awprot", 3},
                                              {"awvalid", 1},
                                              {"wdata", word_bits},
                                              {"wstrb", 4},
                                              {"wvalid", 1},
                                              {"bready", 1}});
  const Signal has_address = m.reg("has_address", {.reset = 0});
  const Signal has_data = m.reg("has_data", {.reset = 0});
  const Signal answering = m.output("s_axil_bvalid", m.reg("s_axil_bvalid", {.reset = 0}));
  m.output("s_axil_awready", ~has_address);
  m.output("s_axil_wready", ~has_data);
  m.output("s_axil_bresp", zeros(2));
  address_ = m.stage("write", ~has_address & bus["awvalid"],
                     {{"address", concat({bus["awaddr"].from(2), zeros(2)})}})["address"];
  const Bundle write = m.stage("write", ~has_data & bus["wvalid"],
                               {{"data", bus["wdata"]}, {"strobes", bus["wstrb"]}});
  data_ = write["data"];
  strobes_ = write["strobes"];
  writes_ = m.let("writes", has_address & has_data & ~answering);
  has_address.next(~writes_ & (has_address | bus["awvalid"]));
  has_data.next(~writes_ & (has_data | bus["wvalid"]));
  answering.next(writes_ | (answering & ~bus["bready"]));
}

Signal RegisterMap::written(Register offset) const {
  return has(offset) ? writes_ & (address_ == label_of(offset)) : zeros(1);
}

Signal RegisterMap::merged(const Signal& old) const {
  const Signal word = old.resize(word_bits);
  return gather(
      4, [&](int byte) { return mux(strobes_[byte], data_.part(byte, 8), word.part(byte, 8)); });
}

Signal RegisterMap::ones_written(Register offset, int width) const {
  return only_if(written(offset), merged(zeros(1)).slice(0, width));
}

Signal RegisterMap::lowest_byte_written(Register offset) const {
  return written(offset) & strobes_[0];
}

void RegisterMap::show(Register offset, const Signal& value) {
  if (has(offset) && value.width() > 0)
    shown_.emplace_back(label_of(offset), value.resize(word_bits));
}

void RegisterMap::show_wide(Register low, Register high, const Signal& value) {
  show(low, value);
  show(high, value.from(std::min(word_bits, value.width())));
}

Signal RegisterMap::hold(Register offset, const Name& name, int low, int width, uint64_t reset,
                         const Signal& selected, int count) {
  const Signal parts = gather(count, [&](int i) {
    return m_.reg(count == 1 ? name : Name(name, i), {.width = width, .reset = reset});
  });
  const Signal shown = concat({part_of(parts, count, selected), zeros(low)});
  m_.when(written(offset),
          [&] { set_part(m_, parts, count, selected, merged(shown).slice(low, width)); });
  show(offset, shown);
  return parts;
}

void RegisterMap::setting(Register offset, const std::string& name, int low, int width,
                          uint64_t reset) {
  m_.output(name, hold(offset, name, low, width, reset));
}

void RegisterMap::answer_reads() const {
  Module& m = m_;
  const Bundle bus = m.input(
      "s_axil",
      Layout{{"araddr", register_address_bits}, {"arprot", 3}, {"arvalid", 1}, {"rready", 1}});
  const Signal idle = m.output("s_axil_arready", m.reg("s_axil_arready", {.reset = 1}));
  const Signal answering = m.output("s_axil_rvalid", m.reg("s_axil_rvalid", {.reset = 0}));
  m.output("s_axil_rresp", zeros(2));
  const Signal address =
      m.stage("read", idle & bus["arvalid"],
              {{"address", concat({bus["araddr"].from(2), zeros(2)})}})["address"];
  const std::vector<Event> events = counted_events(s_);
  const int bits = index_bits(std::ssize(events));
  Cases<Label> counters;
  for (size_t i = 0; i < events.size(); ++i)
    counters.emplace_back(Label("", events[i].offset / 8), Label("", i | size_t{1} << bits));
  m.comment("Whether the address is a counter's, and that counter's index.");
  const Signal found =
      m.let("found", lookup("counter_at", address.from(3), zeros(bits + 1), counters));
  const Signal is_counter = found[bits];
  m.output("counter_index", found.slice(0, bits));

  m.comment("First the warp probe and the counters are asked, then the register is chosen.");
  const Signal asking = m.output("probe_valid", m.delay("probe_valid", idle & bus["arvalid"]));
  const Signal waiting = m.output("counter_asked", m.reg("counter_asked", {.reset = 0}));
  const Signal shown = m.let("shown", waiting & m.input("counter_shown"));
  waiting.next((asking & is_counter) | (waiting & ~shown));
  const Signal choosing = m.delay("choosing", (asking & ~is_counter) | shown);
  idle.next(mux(idle, ~bus["arvalid"], answering & bus["rready"]));
  answering.next(choosing | (answering & ~bus["rready"]));

  const Signal total = m.input("counter_value", counter_bits);
  const Signal counter = m.stage(
      "counter", asking | waiting,
      {{"half",
        only_if(waiting, mux(address[2], total.from(32).resize(32), total.slice(0, 32)))}})["half"];
  const Signal value =
      m.select("read_value", address, shown_,
               counter | lookup("description", address, zeros(word_bits), description(s_)));
  const Signal data = m.reg("s_axil_rdata", {.width = word_bits, .reset = 0});
  m.when(choosing, [&] { data.next(value); });
  m.output("s_axil_rdata", data);
}

}  // namespace heddle::gen
