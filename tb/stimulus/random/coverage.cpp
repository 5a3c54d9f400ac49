#include "tb/stimulus/random/coverage.h"

#include <fmt/ranges.h>

#include <utility>
#include "gen/config/plugins.h"

namespace heddle {
namespace {

constexpr std::array unit_names{"SP", "SFU", "LSU", "branch", "DP"};
constexpr std::array segment_names{"global", "group", "private", "kernarg"};
constexpr std::array situation_names{"every warp resident",
                                     "one lane active",
                                     "part of a warp at a barrier",
                                     "part of a warp ending",
                                     "every MSHR in use",
                                     "a line fetched again",
                                     "a fresh load of a line fetched before",
                                     "a bank conflict",
                                     "an access to several lines",
                                     "a load of a line that another warp wrote",
                                     "a store to a line that another warp wrote"};
constexpr std::array meeting_names{"two kernels in one core",
                                   "a kernel on several cores",
                                   "every slot in use",
                                   "a kernel dying beside another",
                                   "a line that another core wrote",
                                   "a line that another kernel wrote"};
constexpr std::array ending_names{
    "no fault",        "illegal instruction", "bus error",         "misaligned", "outside group",
    "outside private", "outside kernarg",     "divergent barrier", "bad packet", "group too large"};

std::string access_name(const InstructionRow& row, Segment segment) {
  return fmt::format("{} {}", segment_names.at(static_cast<size_t>(segment)), row.mnemonic);
}

std::string hazard_name(size_t from, size_t to) {
  return fmt::format("{} to {}", unit_names.at(from), unit_names.at(to));
}

}  // namespace

void Coverage::want(const std::string& group, const std::string& point, bool reachable) {
  if (reachable) points_[group][point] |= false;
}

void Coverage::reach(const std::string& group, const std::string& point, bool reached) {
  if (reached) points_[group][point] = true;
}

void Coverage::set_config(const Config& config) {
  config_ = config;
  const Target target = config.target();
  const bool diverges = target.lanes > 1;
  for (const InstructionRow& row : instructions_for(target)) {
    if (!target.has(row)) continue;
    want("instructions", std::string(row.mnemonic));
    for (size_t number = 0; row.accesses_memory() && number < segment_names.size(); ++number) {
      const auto segment = static_cast<Segment>(number);
      const bool legal =
          decode(encode({.opcode = row.opcode, .segment = segment})).opcode == row.opcode;
      want("accesses by segment", access_name(row, segment), legal);
    }
  }
  for (const std::string_view name : statement_names) {
    want("statements", std::string(name), name != "atomic" || target.atomics);
  }
  for (size_t from = 0; from < hazards_.size(); ++from) {
    const auto is_built = [&](size_t unit) {
      return static_cast<Unit>(unit) != Unit::dp || target.has(Feature::doubles);
    };
    if (static_cast<Unit>(from) == Unit::control || !is_built(from)) continue;
    for (size_t to = 0; to < unit_names.size(); ++to)
      want("hazards", hazard_name(from, to), is_built(to));
  }
  const bool shares = target.warps > 1;
  const std::array<bool, situations> reachable{true, true,     diverges, diverges, true,  true,
                                               true, diverges, diverges, shares,   shares};
  for (size_t i = 0; i < situations; ++i)
    want("situations", situation_names.at(i), reachable.at(i));
  const bool throttles =
      std::ranges::any_of(config.scheduler.policies, [](const std::string& name) {
        return policy_named(name).plugin.empty() && name != "lrr" && name != "gto" &&
               name != "caws" && name != "fcbws";
      });
  for (const CounterRow& row : counter_table) {
    const bool never =
        (row.counter == Counter::throttled && !throttles) ||
        (row.counter == Counter::collector_full && target.register_read_ports == 3) ||
        (row.counter == Counter::divergent_branches && !diverges) ||
        (row.counter == Counter::l1_merges && config.l1.merges == 1) ||
        (row.counter == Counter::global_atomics && !target.atomics) ||
        (row.counter == Counter::crossbar_stalls && config.gpu.cores == 1) ||
        (row.counter == Counter::other_kernel && config.gpu.queues == 1);
    if (!config.has(row.counter)) continue;
    want("stalls and events", std::string(row.name), !never);
  }
  for (const std::string& name : config.scheduler.policies) want("policies", name);
  for (size_t fault = 0; fault < ending_names.size(); ++fault) {
    want("endings", ending_names.at(fault),
         diverges || static_cast<Fault>(fault) != Fault::divergent_barrier);
  }
  want("endings", "abort");
  if (!config.is_shared()) return;
  const bool cores = config.gpu.cores > 1;
  const bool kernels = std::min(config.kernel_slots(), config.gpu.queues) > 1;
  const std::array<bool, meetings> possible{kernels && target.groups > 1,
                                            cores,
                                            config.kernel_slots() <= std::min(config.gpu.queues, 6),
                                            kernels,
                                            cores,
                                            kernels};
  for (size_t i = 0; i < meetings; ++i) want("sharing", meeting_names.at(i), possible.at(i));
  for (const std::string_view name : sharing_names) want("sharing", std::string(name));
}

void Coverage::begin_kernel(uint32_t slot, const LaunchHints& hints, const Ports& /*ports*/) {
  if (followed_ == 0) {
    lines_.clear();
    misses_pending_ = {};
  }
  slots_.at(slot) = {
      .kernel = hints.kernel,
      .warps = std::vector<Warp>(size_t{64} * static_cast<size_t>(config_.gpu.cores))};
  followed_ |= 1U << slot;
}

Coverage::Warp& Coverage::warp_of(const Record& record) {
  std::vector<Warp>& warps = slots_[record.slot].warps;
  return warps[(record.core * 64 + record.warp) % warps.size()];
}

void Coverage::observe(const GpuTrace& trace) {
  met_[death_beside_another] |= trace.dying != 0 && (trace.running & ~trace.dying) != 0;
  met_[full_slots] |= std::popcount(trace.running) == config_.kernel_slots();
  followed_ &= ~trace.dying;
  for (size_t core = 0; core < trace.cores.size(); ++core) observe_core(*trace.cores[core], core);
}

void Coverage::observe_core(const TraceCycle& trace, size_t core) {
  last_cycle_ = trace.cycle;
  const auto is_followed = [&](const auto& record) {
    return record && (followed_ >> record->slot & 1) != 0;
  };
  int resident = 0;
  for (const SchedulerTrace& scheduler : trace.schedulers) {
    if (trace.start) resident += std::popcount(scheduler.warps.resident);
    if (is_followed(scheduler.issue)) issue(*scheduler.issue);
    met_[kernels_in_a_core] |=
        scheduler.issue && scheduler.decode && scheduler.issue->slot != scheduler.decode->slot;
  }
  seen_[full_core] |= resident == config_.core.warps;
  if (trace.start)
    met_[cores_of_a_kernel] |=
        !std::has_single_bit(slots_.at(trace.start->slot).cores |= uint64_t{1} << core);
  if (is_followed(trace.access)) access(*trace.access);
  if (trace.fill) --misses_pending_.at(core);
}

void Coverage::issue(const IssueRecord& record) {
  Running& running = slots_[record.slot];
  if (record.pc >= running.kernel->code.size()) return;
  auto [place, is_new] = running.issued.try_emplace(record.pc);
  if (is_new) place->second = decode(running.kernel->code[record.pc]);
  const Instruction& instruction = place->second;
  if (instruction.opcode == Opcode::illegal) return;
  const Instruction* before = std::exchange(warp_of(record).issued, &instruction);
  const bool is_part = (record.mask & (record.mask + 1)) != 0;
  seen_[lone_lane] |= std::has_single_bit(record.mask);
  seen_[partial_barrier] |= is_part && instruction.opcode == Opcode::barrier;
  seen_[partial_return] |= is_part && instruction.opcode == Opcode::ret;
  if (before == nullptr || !row_of(before->opcode).writes_register()) return;
  for (size_t source = 0; source < 3; ++source) {
    hazards_[static_cast<size_t>(row_of(before->opcode).unit)]
            [static_cast<size_t>(row_of(instruction.opcode).unit)] |=
        instruction.reads_register(static_cast<int>(source)) &&
        (instruction.sources[source] ^ before->d) <
            std::max(row_of(before->opcode).words, row_of(instruction.opcode).words_of(source));
  }
}

void Coverage::access(const AccessRecord& record) {
  const bool goes_on = std::exchange(warp_of(record).accessing, record.pc) == record.pc;
  const auto& issued = slots_[record.slot].issued;
  const auto instruction = issued.find(record.pc);
  if (record.kind == AccessKind::fence || instruction == issued.end() ||
      instruction->second.opcode == Opcode::illegal) {
    return;
  }
  const bool is_plain = !row_of(instruction->second.opcode).is_atomic();
  if (record.kind == AccessKind::group) {
    seen_[bank_conflict] |= goes_on && is_plain;
    return;
  }
  seen_[divided_access] |= goes_on && is_plain;
  Line& line = lines_[record.address];
  const bool writes = record.kind >= AccessKind::store;
  seen_[writes ? store_after_anothers_store : load_after_anothers_store] |=
      line.writer && line.writer->warp != record.warp;
  met_[other_cores_line] |= line.writer && line.writer->core != record.core;
  met_[other_kernels_line] |= line.writer && line.writer->slot != record.slot;
  if (writes) line.writer = record;
  if (record.kind != AccessKind::miss) return;
  seen_[fresh_refetch] |= line.fetched && instruction->second.fresh;
  seen_[refetch] |= std::exchange(line.fetched, true);
  seen_[full_mshrs] |= ++misses_pending_.at(record.core) >= config_.l1.mshrs;
}

void Coverage::end_kernel(uint32_t slot) {
  followed_ &= ~(1U << slot);
  for (size_t i = 0; config_.is_shared() && i < meetings; ++i)
    reach("sharing", meeting_names.at(i), met_[i]);
  for (const auto& [pc, instruction] : slots_[slot].issued) {
    reach("statements", std::string(statement_names.at(slots_[slot].kernel->lines[pc].file)));
    if (instruction.opcode == Opcode::illegal) continue;
    const InstructionRow& row = row_of(instruction.opcode);
    if (!config_.target().has(row)) continue;
    reach("instructions", std::string(row.mnemonic));
    if (row.accesses_memory()) reach("accesses by segment", access_name(row, instruction.segment));
  }
  for (size_t from = 0; from < hazards_.size(); ++from) {
    for (size_t to = 0; to < unit_names.size(); ++to) {
      reach("hazards", hazard_name(from, to), hazards_[from][to]);
    }
  }
  for (size_t i = 0; i < situations; ++i) reach("situations", situation_names.at(i), seen_[i]);
}

void Coverage::note_launch(const Config& setting, const CounterValues& counters, Fault fault,
                           bool aborted) {
  reach("policies", setting.scheduler.policy);
  if (config_.is_shared()) reach("sharing", setting.gpu.sharing);
  reach("endings", aborted ? "abort" : ending_names.at(static_cast<size_t>(fault)));
  for (const CounterRow& row : counter_table) {
    if (!config_.has(row.counter)) continue;
    reach("stalls and events", std::string(row.name),
          counters[static_cast<size_t>(row.counter)] > 0);
  }
}

std::string Coverage::report() const {
  std::string groups;
  size_t all = 0;
  size_t all_missed = 0;
  for (const auto& [group, points] : points_) {
    std::vector<std::string_view> missed;
    for (const auto& [name, reached] : points) {
      if (!reached) missed.emplace_back(name);
    }
    groups +=
        fmt::format("  {:<20} {:>3} of {:>3}{}{}\n", group, points.size() - missed.size(),
                    points.size(), missed.empty() ? "" : "   missed: ", fmt::join(missed, ", "));
    all += points.size();
    all_missed += missed.size();
  }
  return fmt::format("Functional coverage: {} of {} points\n{}", all - all_missed, all, groups);
}

}  // namespace heddle
