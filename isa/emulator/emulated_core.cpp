#include "isa/emulator/emulated_core.h"

#include <algorithm>
#include <cstring>

#include "isa/emulator/kernel_checks.h"
#include "isa/emulator/mistakes/finder.h"

namespace heddle {

using State = SimtStack::State;

EmulatedCore::EmulatedCore(const Target& target, DeviceMemory& memory, const DispatchPacket& packet,
                           uint32_t private_base, const LaunchHints* hints,
                           uint32_t groups_left_out)
    : memory_(memory),
      hints_(hints),
      kernel_(target, memory, packet, private_base),
      fault_{.cause = kernel_.refusal()} {
  if (fault_.cause != Fault::none) return;
  for (; groups_left_out > 0 && next_group_; --groups_left_out) {
    if (!kernel_.next_group(*next_group_)) next_group_.reset();
  }
  finder_ = MistakeFinder::make(hints, kernel_, memory);
  warps_per_group_ = kernel_.warps_in({});
  group_memories_.resize(static_cast<size_t>(kernel_.resident_groups()));
  slots_.resize(group_memories_.size() * warps_per_group_);
  for (size_t place = 0; place < group_memories_.size(); ++place) start_group(place);
}

EmulatedCore::~EmulatedCore() = default;

void EmulatedCore::run(uint64_t instructions) {
  while (instructions > 0 && !ended()) {
    const uint32_t slot = turn_;
    if (++turn_ == slots_.size()) turn_ = 0;
    std::optional<Warp>& warp = slots_[slot].warp;
    if (!warp || warp->simt().state() != State::running) continue;
    slots_[slot].watch.observe(*warp, epoch_, loop_period(kernel_));
    execute(slot, *warp);
    if (warp->simt().state() != State::running) synchronise(slots_[slot].place);
    --instructions;
  }
}

bool EmulatedCore::endless() const {
  std::vector<WatchedWarp> warps;
  for (size_t slot = 0; slot < slots_.size(); ++slot) {
    if (warp(slot) != nullptr) warps.push_back({warp(slot), &slots_[slot].watch});
  }
  return loops_forever(warps, epoch_);
}

const Warp* EmulatedCore::warp(size_t slot) const {
  if (slot >= slots_.size()) return nullptr;
  const std::optional<Warp>& warp = slots_[slot].warp;
  return warp && warp->simt().state() != State::ended ? &*warp : nullptr;
}

void EmulatedCore::start_group(size_t place) {
  if (!next_group_) return;
  for (uint32_t index = 0; index < kernel_.warps_in(*next_group_); ++index) {
    Slot& slot = slots_[place * warps_per_group_ + index];
    if (slot.warp) {
      slot.warp->restart(*next_group_, index);
    } else {
      slot.warp.emplace(kernel_, *next_group_, index);
    }
    slot.watch = {};
    slot.place = place;
    if (finder_) finder_->start(static_cast<uint32_t>(&slot - slots_.data()), *slot.warp);
  }
  group_memories_[place].assign(kernel_.packet().group_segment_size, junk_byte);
  ++live_groups_;
  count(Counter::groups);
  if (!kernel_.next_group(*next_group_)) next_group_.reset();
}

// Once no warp of a group runs, opens its barrier or replaces it with the next group.
void EmulatedCore::synchronise(size_t place) {
  const std::span<Slot> group =
      std::span(slots_).subspan(place * warps_per_group_, warps_per_group_);
  const auto is = [](State state) {
    return [state](const Slot& slot) { return slot.warp && slot.warp->simt().state() == state; };
  };
  if (std::ranges::any_of(group, is(State::running))) return;
  if (std::ranges::none_of(group, is(State::at_barrier))) {
    --live_groups_;
    start_group(place);
    return;
  }
  for (Slot& slot : group) {
    if (slot.warp) slot.warp->simt().leave_barrier();
  }
}

void EmulatedCore::execute(uint32_t slot, Warp& warp) {
  const LaneMask mask = warp.simt().mask();
  const Decoded& instruction = kernel_.instruction(warp.simt().pc());
  if (instruction.row == nullptr) {
    fault_ = {.cause = Fault::illegal_instruction, .pc = warp.simt().pc(), .warp = slot};
    return;
  }
  if (finder_) finder_->before(slot, instruction);
  count(Counter::issued);
  count(Counter::lane_instructions,
        mask == all_lanes_ ? kernel_.lanes() : static_cast<size_t>(std::popcount(mask)));
  if (instruction.row->unit == Unit::control) {
    execute_control(slot, warp, instruction);
  } else if (instruction.row->unit == Unit::lsu) {
    execute_access(slot, warp, instruction);
  } else {
    if (instruction.row->form == Form::d) ++epoch_;
    std::array<LaneValues, 2> results;
    const size_t words = instruction.row->words;
    for (size_t word = 0; word < words; ++word)
      warp.compute(instruction, counter(Counter::issued), results[word], word);
    for (size_t word = 0; word < words; ++word)
      warp.write(instruction.d + word, mask, results[word].data());
    warp.simt().step();
  }
}

void EmulatedCore::execute_control(uint32_t slot, Warp& warp, const Decoded& instruction) {
  if (instruction.row->form == Form::branch) {
    if (hints_ != nullptr) check_defined(*hints_, warp, instruction);
    if (warp.diverges(instruction)) count(Counter::divergent_branches);
  }
  if (instruction.opcode == Opcode::barrier) slots_[slot].watch.note_barrier();
  if (instruction.opcode == Opcode::ret) ++epoch_;
  if (!warp.control(instruction)) {
    fault_ = {.cause = Fault::divergent_barrier, .pc = warp.simt().pc(), .warp = slot};
  }
}

// The quick way for the commonest access: a load or store within one buffer or segment. Otherwise
// it does nothing, and returns false.
bool EmulatedCore::access_quickly(uint32_t slot, Warp& warp, const Decoded& instruction) {
  const InstructionRow& row = *instruction.row;
  const Segment segment = instruction.segment;
  const uint32_t bytes = instruction.access_bytes;
  if (!row.accesses_memory() || row.is_atomic() || segment == Segment::private_) return false;
  LaneValues addresses;
  const Reach reach = warp.address(instruction, addresses);
  const uint64_t end = uint64_t{reach.highest} + bytes;
  if ((reach.bits & (bytes - 1)) != 0 || end > kernel_.segment_bytes(segment)) return false;
  uint8_t* base = group_memories_[slots_[slot].place].data();
  if (segment != Segment::group) {
    const uint32_t start = kernel_.device_address(segment, 0, slot, 0);
    if (!memory_.holds(start, end)) return false;
    base = memory_.at(start);
  }
  if (segment == Segment::global && hints_ != nullptr &&
      buffer_at(*hints_, reach.lowest, end - reach.lowest) == nullptr)
    return false;

  if (bytes == 1) {
    move<uint8_t>(warp, instruction, base, addresses, reach);
  } else if (bytes == 2) {
    move<uint16_t>(warp, instruction, base, addresses, reach);
  } else {
    move<uint32_t>(warp, instruction, base, addresses, reach);
  }
  warp.simt().step();
  return true;
}

template <typename Word>
void EmulatedCore::move(Warp& warp, const Decoded& instruction, uint8_t* base,
                        const LaneValues& addresses, const Reach& reach) {
  const LaneMask mask = warp.simt().mask();
  const auto load = [&](uint32_t address) -> uint32_t {
    Word word = 0;
    std::memcpy(&word, base + address, sizeof word);
    return sizeof word < 4 && instruction.row->extends_sign ? extend_load(instruction.opcode, word)
                                                            : word;
  };
  for (size_t word = 0; word < instruction.row->words; ++word, base += 4) {
    if (instruction.row->form == Form::store) {
      const uint32_t* values = warp.read(instruction.sources[1] + word);
      uint32_t changes = 0;
      // From the highest lane down, as below.
      for (LaneMask left = mask; left != 0;) {
        const size_t lane = std::bit_width(left) - 1;
        left ^= lane_bit(lane);
        changes |= static_cast<Word>(load(addresses[lane]) ^ values[lane]);
        std::memcpy(base + addresses[lane], &values[lane], sizeof(Word));
      }
      epoch_ += changes != 0 ? 1 : 0;
      continue;
    }
    LaneValues values;
    if (reach.lowest == reach.highest) {
      std::fill_n(values.begin(), kernel_.lanes(), load(reach.lowest));
    } else {
      for_each_lane(mask, [&](size_t lane) { values[lane] = load(addresses[lane]); });
    }
    warp.write(instruction.d + word, mask, values.data());
  }
}

void EmulatedCore::execute_access(uint32_t slot, Warp& warp, const Decoded& instruction) {
  if (hints_ != nullptr) check_defined(*hints_, warp, instruction);
  if (access_quickly(slot, warp, instruction)) return;
  const MemoryAccess access = warp.access(instruction);
  const uint32_t bytes = instruction.access_bytes;
  if (access.faulty != 0) {
    const size_t lane = lowest_lane(access.faulty);
    const uint32_t address = access.addresses[lane];
    fault_ = {kernel_.access_fault(instruction.segment, address, bytes), access.pc, address, slot,
              static_cast<uint32_t>(lane)};
    return;
  }
  if (hints_ != nullptr) check_buffers(*hints_, warp, access);

  const InstructionRow& row = *instruction.row;
  const uint32_t word_bytes = std::min(bytes, 4U);
  std::array<LaneValues, max_tuple_words> results;
  for (LaneMask left = row.accesses_memory() ? access.mask : 0; left != 0;) {
    // Stores go from the highest lane down, so that the lowest one's value stays.
    const size_t lane = row.form == Form::store ? std::bit_width(left) - 1 : lowest_lane(left);
    left &= ~lane_bit(lane);
    uint8_t* place = locate(access, slot, lane);
    if (place == nullptr) return;
    uint32_t old = 0;
    for (size_t word = 0; word < row.words; ++word) {
      std::memcpy(&old, place + 4 * word, word_bytes);
      results[word][lane] = extend_load(instruction.opcode, old);
      if (row.form == Form::store) store(place + 4 * word, access.stored(word)[lane], word_bytes);
    }
    if (row.is_atomic()) {
      store(place, atomic_result(instruction.opcode, old, access.b[lane], access.c[lane]), bytes);
      if (instruction.segment == Segment::global) count(Counter::global_atomics);
    }
  }
  for (size_t word = 0; row.writes_register() && word < row.words; ++word) {
    warp.write(instruction.d + word, access.mask, results[word].data());
  }
  warp.simt().step();
}

// Null after a bus error.
uint8_t* EmulatedCore::locate(const MemoryAccess& access, uint32_t slot, size_t lane) {
  const Segment segment = access.instruction.segment;
  if (segment == Segment::group) {
    return &group_memories_[slots_[slot].place][access.addresses[lane]];
  }
  const uint32_t address = kernel_.device_address(segment, access.addresses[lane], slot, lane);
  if (memory_.holds(address, access.instruction.access_bytes)) return memory_.at(address);
  fault_ = {.cause = Fault::bus_error, .address = address};
  return nullptr;
}

void EmulatedCore::store(uint8_t* place, uint32_t value, uint32_t bytes) {
  if (std::memcmp(place, &value, bytes) == 0) return;
  std::memcpy(place, &value, bytes);
  ++epoch_;
}

}  // namespace heddle
