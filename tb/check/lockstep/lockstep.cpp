// Lockstep: how warps start, meet at barriers and end, and how the launch ends.
#include "tb/check/lockstep/lockstep.h"

#include <algorithm>
#include <utility>

#include "isa/emulator/mistakes/finder.h"
#include "support/error.h"

namespace heddle {
namespace {

using State = SimtStack::State;

std::string text_of(const Dim3& group) {
  return fmt::format("({}, {}, {})", group[0], group[1], group[2]);
}

// Groups are numbered with x fastest.
bool before(const Dim3& left, const Dim3& right) {
  return std::lexicographical_compare(left.rbegin(), left.rend(), right.rbegin(), right.rend());
}

// The counters that follow from the trace.
constexpr std::array traced_counters{Counter::issued,         Counter::lane_instructions,
                                     Counter::groups,         Counter::divergent_branches,
                                     Counter::l1_hits,        Counter::l1_misses,
                                     Counter::l1_merges,      Counter::l1_writes,
                                     Counter::global_atomics, Counter::group_accesses};

}  // namespace

Lockstep::Lockstep(const Target& target, const DeviceMemory& memory, LaunchHints hints,
                   GlobalMemory& global, Outcomes* outcomes)
    : target_(target),
      line_bytes_(global.line_bytes()),
      hints_(std::move(hints)),
      outcomes_(outcomes),
      global_(global),
      kernel_(target, memory, hints_.packet, hints_.private_base),
      slots_(static_cast<size_t>(target.warps) * global.cores()),
      epoch_(global.epoch()) {
  if (kernel_.refusal() == Fault::none) finder_ = MistakeFinder::make(&hints_, kernel_, memory);
}

Lockstep::~Lockstep() = default;

Lockstep::Slot& Lockstep::slot_of(const Record& record) {
  const uint32_t number = number_of(record);
  if (int64_t{record.warp} >= target_.warps || number >= slots_.size())
    mismatch({record}, "there is no such warp");
  return slots_[number];
}

void Lockstep::follow(const StartRecord& record) {
  Slot& slot = slot_of(record);
  if (kernel_.refusal() != Fault::none) {
    mismatch({record}, "a warp started, but the packet must be refused with fault {}",
             static_cast<int>(kernel_.refusal()));
  }
  if (slot.live() || slot.unknown_registers != 0) {
    mismatch({record}, "a warp started in a place whose last warp is still at work");
  }
  slot.group = join_group(record);
  slot.warp.emplace(kernel_, record.group, record.index);
  slot.watch = {};
  if (outcomes_ != nullptr) outcomes_[record.core].accesses[record.warp].clear();
  ++epoch_;
  if (record.mask != slot.warp->simt().mask()) {
    mismatch({record}, "the warp started with mask {:#x}, expected {:#x}", record.mask,
             slot.warp->simt().mask());
  }
  check_preloads(record, slot);
  if (finder_) finder_->start(number_of(record), *slot.warp);
}

std::shared_ptr<Lockstep::Group> Lockstep::join_group(const StartRecord& record) {
  const Dim3& id = record.group;
  const Dim3 counts = kernel_.group_counts();
  if (id[0] >= counts[0] || id[1] >= counts[1] || id[2] >= counts[2]) {
    mismatch({record}, "group {} started, but the grid has {} groups", text_of(id),
             text_of(counts));
  }
  std::shared_ptr<Group>& group = groups_[id];
  if (!group) {
    if (!next_group_ || before(id, *next_group_) || !started_early_.insert(id).second) {
      mismatch({record}, "group {} started a second time", text_of(id));
    }
    while (next_group_ && started_early_.erase(*next_group_) != 0) {
      if (!kernel_.next_group(*next_group_)) next_group_.reset();
    }
    group = std::make_shared<Group>();
    group->memory.assign(kernel_.packet().group_segment_size, unknown_byte);
    group->unstarted = low_bits(static_cast<int>(kernel_.warps_in(id)));
    count(Counter::groups);
  }
  if (record.index >= 64 || ((group->unstarted >> record.index) & 1) == 0) {
    mismatch({record}, "warp {} of group {} started, but it has done so before or does not exist",
             record.index, text_of(id));
  }
  group->unstarted &= ~(uint64_t{1} << record.index);
  if (!group->slots.empty() && record_of(0, group->slots.front()).core != record.core) {
    mismatch({record}, "the other warps of group {} are on another core", text_of(id));
  }
  group->slots.push_back(number_of(record));
  return group;
}

void Lockstep::check_preloads(const StartRecord& record, Slot& slot) {
  const auto wanted = static_cast<size_t>(std::popcount(kernel_.descriptor().preloads));
  if (slot.preloads.size() > wanted) {
    mismatch({record}, "r{} was preloaded, but the kernel asks for only {} preloads",
             slot.preloads.size() - 1, wanted);
  }
  slot.preloads.resize(wanted);
  for (size_t reg = 0; reg < wanted; ++reg) {
    const auto& preload = slot.preloads[reg];
    const uint32_t* expected = slot.warp->read(reg);
    for_each_lane(record.mask, [&](size_t lane) {
      if ((preload.first & lane_bit(lane)) == 0) {
        mismatch({.record = record, .lane = lane}, "r{} was not preloaded", reg);
      }
      if (preload.second[lane] != expected[lane]) {
        mismatch({.record = record, .lane = lane},
                 "r{} was preloaded with {:#010x}, expected {:#010x}", reg, preload.second[lane],
                 expected[lane]);
      }
    });
  }
  slot.preloads.clear();
}

// Called when a warp has reached a barrier or its end.
void Lockstep::synchronise(const Record& record, Slot& slot) {
  Group& group = *slot.group;
  if (!slot.live()) std::erase(group.slots, number_of(record));
  const bool all_wait = std::ranges::all_of(group.slots, [&](uint32_t member) {
    return slots_[member].warp->simt().state() == State::at_barrier;
  });
  if (!all_wait || group.unstarted != 0) return;
  if (group.slots.empty()) {
    groups_.erase(slot.warp->group());
    return;
  }
  for (const uint32_t member : group.slots) slots_[member].warp->simt().leave_barrier();
  ++group.barriers;
  for (size_t space = 0; space < 2; ++space)
    group.earlier[space] += std::exchange(group.recent[space], 0);
}

bool Lockstep::endless(uint64_t cycle, uint64_t settle) {
  std::vector<WatchedWarp> warps;
  for (const Slot& slot : slots_) {
    if (slot.live()) warps.push_back({&*slot.warp, &slot.watch});
  }
  if (!loops_forever(warps, epoch_)) return false;
  if (!suspicion_ || suspicion_->epoch != epoch_) {
    suspicion_ = {epoch_, serial_, cycle};
    return false;
  }
  // A store that was still on its way, or a group that has yet to start, could end the loop.
  const bool stores_landed = std::ranges::all_of(slots_, [&](const Slot& slot) {
    return slot.accesses.empty() || slot.accesses.front().serial > suspicion_->serial;
  });
  const bool all_started = !next_group_ && std::ranges::all_of(groups_, [](const auto& group) {
    return group.second->unstarted == 0;
  });
  // So could a store on its way from one core or kernel to another.
  return stores_landed &&
         ((all_started && !global_.has_orders()) || cycle - suspicion_->cycle > settle);
}

void Lockstep::require_no_fault(uint64_t cycle) const {
  for (uint32_t warp = 0; warp < slots_.size(); ++warp) {
    const Slot& slot = slots_[warp];
    std::optional<FaultRecord> owed = slot.fault;
    for (const OwedAccess& access : slot.accesses) {
      if (!owed && access.faulty != 0) owed = fault_of(access, warp, lowest_lane(access.faulty));
    }
    if (owed) {
      mismatch({record_of(cycle, warp), owed->pc, owed->lane}, "the core did not raise fault {}",
               static_cast<int>(owed->cause));
    }
  }
}

void Lockstep::finish(uint64_t cycle, const FaultRecord& fault, const CounterValues& counters) {
  if (fault.cause != Fault::none) {
    check_fault(cycle, fault);
    return;
  }
  require_no_fault(cycle);
  check_nothing_owed(cycle);
  check_counters(counters);
}

CounterValues Lockstep::hand_over(uint64_t cycle) {
  require_no_fault(cycle);
  check_nothing_owed(cycle);
  return counters_;
}

// Several warps may deserve a fault; the core reports whichever it meets first.
void Lockstep::check_fault(uint64_t cycle, const FaultRecord& fault) {
  if (fault == FaultRecord{.cause = kernel_.refusal()}) return;
  const Record record = record_of(cycle, fault.warp);
  const Slot& slot = slot_of(record);
  if (slot.fault == fault) return;
  // An illegal instruction need not be reported as issued.
  if (!slot.fault && fault.cause == Fault::illegal_instruction && slot.live() &&
      slot.warp->simt().pc() == fault.pc && kernel_.instruction(fault.pc).row == nullptr) {
    return;
  }
  for (const OwedAccess& access : slot.accesses) {
    if (access.faulty != 0 && fault_of(access, fault.warp, lowest_lane(access.faulty)) == fault) {
      return;
    }
  }
  mismatch({record, fault.pc, fault.lane},
           "the core raised fault {} with address {:#x}, which that instruction does not cause",
           static_cast<int>(fault.cause), fault.address);
}

void Lockstep::check_nothing_owed(uint64_t cycle) const {
  for (uint32_t warp = 0; warp < slots_.size(); ++warp) {
    const Slot& slot = slots_[warp];
    const Record record = record_of(cycle, warp);
    if (!slot.accesses.empty()) {
      const OwedAccess& owed = slot.accesses.front();
      mismatch({record, owed.pc, lowest_lane(owed.mask)}, "the launch ended without this access");
    }
    if (!slot.writes.empty()) {
      const OwedWrite& owed = slot.writes.front();
      mismatch({record, owed.pc, lowest_lane(owed.lanes)}, "r{} was never written", owed.reg);
    }
    if (slot.live())
      mismatch({record, slot.warp->simt().pc()}, "the launch ended before this warp");
    if (!slot.preloads.empty())
      mismatch({record}, "a register was written after the warp had ended");
  }
  if (next_group_ || !groups_.empty()) {
    mismatch({{.cycle = cycle}}, "the launch ended, but not every warp of group {} has started",
             text_of(groups_.empty() ? *next_group_ : groups_.begin()->first));
  }
}

void Lockstep::check_counters(const CounterValues& counters) const {
  uint64_t slots = 0;
  for (const CounterRow& row : counter_table) {
    const auto index = static_cast<size_t>(row.counter);
    if (row.kind == CounterKind::issue_slot) slots += counters[index];
    if (std::ranges::count(traced_counters, row.counter) != 0 &&
        counters[index] != counters_[index]) {
      fail(Status::hardware_wrong,
           "the hardware is wrong in kernel {}: counter {} reads {}, but the trace shows {}",
           hints_.kernel->name, row.name, counters[index], counters_[index]);
    }
  }
  const uint64_t cycles = counters[static_cast<size_t>(Counter::cycles)];
  const uint64_t schedulers = static_cast<uint64_t>(target_.schedulers) * global_.cores();
  if (slots != cycles * schedulers) {
    fail(Status::hardware_wrong,
         "the hardware is wrong in kernel {}: the issue slots sum to {}, not to {} cycles × {} "
         "schedulers",
         hints_.kernel->name, slots, cycles, schedulers);
  }
}

}  // namespace heddle
