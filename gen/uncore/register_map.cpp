#include "gen/uncore/register_map.h"

#include <algorithm>

#include "gen/config/plugins.h"
#include "gen/links/events.h"
#include "isa/counters.h"

namespace heddle::gen {
namespace {

Label label_of(Register offset) {
  const auto* row = std::ranges::find(register_table, offset, &RegisterRow::offset);
  if (row == register_table.end())
    row = std::ranges::find(shared_register_table, offset, &RegisterRow::offset);
  const auto added = std::ranges::find(declarations().parameters, offset, &Tuning::offset);
  std::string name = "REG_";
  for (const char c : row != shared_register_table.end() ? row->name : added->name) {
    name += static_cast<char>(std::toupper(c));
  }
  return {name, static_cast<uint64_t>(offset)};
}

// The registers that describe the hardware.
std::vector<std::pair<Label, Label>> description(const Shape& s) {
  uint64_t features = (s.shared ? feature_shared : 0) | s.target.plugin_opcodes
                                                            << first_plugin_feature;
  for (const Feature feature : {Feature::floating, Feature::native, Feature::atomics}) {
    if (s.target.has(feature)) features |= 1U << static_cast<unsigned>(feature);
  }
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
  if (!s.shared) return cases;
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
  return writes_ & (address_ == label_of(offset));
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
  shown_.emplace_back(offset, value.resize(word_bits));
}

Signal RegisterMap::hold(Register offset, const Name& name, int low, int width, uint64_t reset) {
  Signal value = m_.reg(name, {.width = width, .reset = reset});
  m_.when(written(offset),
          [&] { value.next(merged(concat({value, zeros(low)})).slice(low, width)); });
  show(offset, concat({value, zeros(low)}));
  return value;
}

void RegisterMap::setting(Register offset, const std::string& name, int low, int width,
                          uint64_t reset) {
  m_.output(name, hold(offset, name, low, width, reset));
}

void RegisterMap::hold_bases() {
  const Signal low =
      hold(Register::memory_base_low, "memory_base_low", page_bits, word_bits - page_bits);
  m_.output("memory_base",
            concat({hold(Register::memory_base_high, "memory_base_high", 0, word_bits), low}));
  setting(Register::private_base, "private_base", 8, address_bits - 8);
}

void RegisterMap::hold_scheduling() {
  setting(Register::debug_warp, "debug_warp", 0, s_.core_warp_bits);
  setting(Register::policy, "tuning_policy", 0, 8, policy_number(s_.config.scheduler.policy));
  for (const Tuning& row : declarations().parameters) {
    if (!row.is_built(s_.config)) continue;
    setting(row.offset(), "tuning_" + row.name, 0, row.bits,
            static_cast<uint64_t>(row.of(s_.config.scheduler)));
  }
}

void RegisterMap::interrupt() {
  const Signal enabled = hold(Register::interrupt_enable, "interrupt_enable", 0, 1);
  const Signal pending = m_.reg("interrupt_status", {.reset = 0});
  pending.next(m_.input("packet_ended") | (pending & ~ones_written(Register::interrupt_status, 1)));
  show(Register::interrupt_status, pending);
  m_.output("irq", enabled & pending);
}

void RegisterMap::show_warp(const Bundle& probe) {
  m_.comment("An idle warp's PC and mask mean nothing.");
  const Bundle warp =
      m_.let("warp", mux(probe["state"] == named<WarpState::idle>(), blank(probe.layout()), probe));
  const Signal depth =
      s_.slots > 1 ? concat({warp["slot"], warp["depth"].resize(8)}) : warp["depth"];
  show(Register::debug_state, concat({depth, warp["state"].resize(8)}));
  show(Register::debug_pc, warp["pc"]);
  show(Register::debug_mask_low, warp["mask"]);
  show(Register::debug_mask_high, warp["mask"].resize(64).from(32));
}

Signal RegisterMap::count_cycles() {
  Signal clock = m_.output("clock", m_.reg("clock", {.width = 64, .reset = 0}));
  clock.next(clock + 1);
  show(Register::clock_low, clock);
  show(Register::clock_high, clock.from(32));
  return clock;
}

Signal RegisterMap::read(const Signal& address) const {
  return any_of(static_cast<int>(shown_.size()), [&](int i) {
    const auto& [offset, value] = shown_[static_cast<size_t>(i)];
    return only_if(address == label_of(offset), value);
  });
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
  const auto among = [&](uint32_t first, size_t count) {
    return (address >= first) & (address < first + 8 * count);
  };
  const Signal is_own = among(counter_offset(Counter{}), counter_table.size());
  const Signal is_shared =
      s_.shared ? among(counter_offset(SharedCounter{}), shared_counter_table.size()) : zeros(1);
  const size_t count = counted_events(s_).size();
  Signal is_counter = is_own | is_shared;
  Signal index = address.slice(3, index_bits(std::ssize(counter_table)))
                     .resize(index_bits(static_cast<int>(count)));
  if (s_.shared) index = mux(is_shared, index + counter_table.size(), index);
  const std::vector<PluginCounter> added = plugin_counters(s_.config);
  for (size_t i = 0; i < added.size(); ++i) {
    is_counter = is_counter | among(added[i].number, 1);
    index = mux(among(added[i].number, 1), count - added.size() + i, index);
  }
  is_counter = m.let("is_counter", is_counter);
  m.output("counter_index", index);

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
      counter | lookup("description", address, zeros(word_bits), description(s_)) | read(address);
  const Signal data = m.reg("s_axil_rdata", {.width = word_bits, .reset = 0});
  m.when(choosing, [&] { data.next(value); });
  m.output("s_axil_rdata", data);
}

}  // namespace heddle::gen
