#include "tb/check/cycles/register_file.h"

#include "gen/config/plugins.h"

namespace heddle::timing {

RegisterFile::RegisterFile(const Config& config) : config_(config) {
  const Target target = config.target();
  const auto hold = [&](Register offset, uint64_t bits, int64_t value = 0, int count = 1) {
    if (!config.is_shared() && is_shared(offset)) bits = 0, value = 0;
    held_[offset] = {static_cast<uint32_t>(bits),
                     std::vector(static_cast<size_t>(count), static_cast<uint32_t>(value))};
  };
  int64_t built = 0;
  for (const std::string& name : config.scheduler.policies)
    built |= int64_t{1} << policy_number(name);
  using enum Register;
  for (const auto& [offset, value] : std::initializer_list<std::pair<Register, int64_t>>{
           {magic, heddle_magic},
           {version, register_map_version},
           {cores, config.gpu.cores},
           {lanes, target.lanes},
           {warps, target.warps},
           {schedulers, target.schedulers},
           {groups, target.groups},
           {register_rows, target.register_rows},
           {register_banks, target.register_banks},
           {register_read_ports, target.register_read_ports},
           {group_memory_bytes, target.group_memory_bytes},
           {features, 2 * int{target.floating} + 4 * int{target.native} + 8 * int{target.atomics} +
                          16 * static_cast<int>(target.doubles) + 64 * int{target.vectors} +
                          128 * int{target.device_queue} + 256 * int{config.is_shared()} +
                          int64_t{65536} * target.plugin_opcodes},
           {plugins, plugins_checksum(config)},
           {policies, built},
           {queues, config.gpu.queues},
           {kernel_slots, config.kernel_slots()},
           {l2_bytes, config.l2.enabled ? config.l2.size : 0},
           {control, 0},
           {queues_abort, 0}}) {
    hold(offset, 0, value);
  }
  const auto index = [](int count) { return low_bits(index_bits(count)); };
  hold(interrupt_enable, 1);
  hold(memory_base_low, ~4095U);
  hold(memory_base_high, ~0U);
  hold(private_base, ~255U);
  hold(memory_mask, ~4095U, ~4095U);
  hold(debug_warp, index(config.warps_per_scheduler() * target.schedulers));
  hold(debug_core, index(config.gpu.cores));
  hold(queue_select, index(config.gpu.queues));
  hold(slot_select, index(config.kernel_slots()));
  hold(hold_slots, 1);
  for (const Register offset : {l2_stale_first, l2_stale_last})
    hold(offset, config.l2.enabled ? 0U - static_cast<uint32_t>(config.l1.line) : 0);
  hold(sharing, 3, sharing_register(config));
  hold(protection, 3, protection_register(config));
  hold(policy, 0xFF, policy_number(config.scheduler.policy));
  for (const Tuning& row : declarations().parameters) {
    const bool is_built = row.is_built(config);
    hold(row.offset(), is_built ? low_bits(row.bits) : 0, is_built ? row.of(config.scheduler) : 0);
  }
  for (const auto& [offset, bits] : std::initializer_list<std::pair<Register, uint64_t>>{
           {queue_base, ~63U},
           {queue_size, 0xFFFF},
           {doorbell, 0xFFFF},
           {queue_groups, low_bits(count_bits(target.groups))},
           {queue_issue_quota, 0x3FFF},
           {queue_memory_limit, 63},
           {queue_bandwidth, 0x7FF}}) {
    hold(offset, bits, offset == queue_size ? 1 : 0, config.gpu.queues);
  }
  settings_.tuning = config.scheduler;
  settings_.queues.resize(static_cast<size_t>(config.gpu.queues));
  update_settings();
}

std::optional<uint32_t> RegisterFile::read(Register offset) const {
  const auto found = held_.find(offset);
  if (found == held_.end()) return std::nullopt;
  const std::vector<uint32_t>& values = found->second.values;
  if (values.size() == 1) return values[0];
  const std::optional<size_t> selected = queue();
  return selected ? std::optional(values[*selected]) : std::nullopt;
}

void RegisterFile::write(Register offset, uint32_t data, uint32_t strobed_bits) {
  const auto found = held_.find(offset);
  if (found == held_.end() || found->second.bits == 0) return;
  std::vector<uint32_t>& values = found->second.values;
  const std::optional<size_t> selected = values.size() == 1 ? 0 : queue();
  if (!selected) return;
  uint32_t& held = values[*selected];
  held = (data | (held & ~strobed_bits)) & found->second.bits;
  for (const Tuning& row : declarations().parameters) {
    if (row.offset() == offset) row.in(settings_.tuning) = static_cast<int>(held);
  }
  update_settings();
}

void RegisterFile::update_settings() {
  using enum Register;
  const std::vector<std::string>& built = config_.scheduler.policies;
  const auto named = std::ranges::find(built, value(policy), policy_number);
  settings_.tuning.policy = named == built.end() ? built.front() : *named;
  settings_.sharing = static_cast<Sharing>(value(sharing));
  settings_.protection = value(protection);
  settings_.stale_first = value(l2_stale_first) >> index_bits(config_.l1.line);
  settings_.stale_last = value(l2_stale_last) >> index_bits(config_.l1.line);
  for (size_t q = 0; q < settings_.queues.size(); ++q) {
    const auto own = [&](Register offset) { return held_.at(offset).values[q]; };
    const auto quota = [&](Register offset) { return static_cast<int>(own(offset)); };
    settings_.queues[q] = {own(queue_base),
                           own(queue_size),
                           own(doorbell),
                           {quota(queue_groups), quota(queue_issue_quota),
                            quota(queue_memory_limit), quota(queue_bandwidth)}};
  }
}

}  // namespace heddle::timing
