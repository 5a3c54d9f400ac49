// Lockstep: memory accesses, in the order in which the trace says that they take effect.
#include <algorithm>

#include "isa/emulator/kernel_checks.h"
#include "support/error.h"
#include "tb/check/lockstep/lockstep.h"

namespace heddle {
namespace {

// Which of Group::recent and Group::earlier count the access. Only the memory that a group's warps
// can share needs barriers to order it.
std::optional<size_t> shared_space(const Decoded& instruction) {
  if (!instruction.row->accesses_memory()) return std::nullopt;
  if (instruction.segment == Segment::global) return 0;
  if (instruction.segment == Segment::group) return 1;
  return std::nullopt;
}

bool kind_fits(AccessKind kind, const Decoded& instruction) {
  if (!instruction.row->accesses_memory()) return kind == AccessKind::fence;
  if (instruction.segment == Segment::group) return kind == AccessKind::group;
  if (instruction.row->is_atomic()) return kind == AccessKind::atomic;
  if (instruction.row->form == Form::store) return kind == AccessKind::store;
  if (instruction.fresh) return kind == AccessKind::miss;
  return kind == AccessKind::hit || kind == AccessKind::miss || kind == AccessKind::merge;
}

}  // namespace

void Lockstep::execute_access(Slot& slot, const IssueRecord& record, const Decoded& instruction) {
  Warp& warp = *slot.warp;
  check_defined(hints_, warp, instruction);
  const OwedAccess& owed = slot.accesses.emplace_back(OwedAccess{warp.access(instruction), serial_,
                                                                 warp.undefined(instruction, 1),
                                                                 slot.group, slot.group->barriers});
  if (owed.faulty == 0) check_buffers(hints_, warp, owed);
  if (outcomes_ != nullptr && outcomes_->wanted) note_addresses(owed, record);
  if (const std::optional<size_t> space = shared_space(instruction)) ++slot.group->recent[*space];
  for (size_t word = 0; instruction.row->writes_register() && word < instruction.row->words;
       ++word) {
    owe_write(slot, record, instruction, word);
    await(slot, instruction.d + word, record.mask);
  }
  warp.simt().step();
}

void Lockstep::note_addresses(const OwedAccess& owed, const Record& record) {
  Outcomes::Access& noted = outcomes_[record.core].accesses[record.warp].emplace_back();
  noted.faults = owed.faulty != 0;
  for_each_lane(owed.mask, [&](size_t lane) {
    noted.addresses[lane] = kernel_.device_address(owed.instruction.segment, owed.addresses[lane],
                                                   number_of(record), lane);
  });
}

// The oldest, unless the record is of a load that has passed only loads in the replay queue.
std::deque<Lockstep::OwedAccess>::iterator Lockstep::find_access(Slot& slot,
                                                                 const AccessRecord& record) const {
  for (auto owed = slot.accesses.begin(); global_.lets_loads_pass() && owed != slot.accesses.end();
       ++owed) {
    const Decoded& instruction = owed->instruction;
    const bool in_group = instruction.segment == Segment::group;
    if (instruction.row->form != Form::load || (instruction.fresh && !in_group)) break;
    if (owed->pc == record.pc) return owed;
    if (in_group || owed->faulty != 0) break;
  }
  return slot.accesses.begin();
}

void Lockstep::follow(const AccessRecord& record) {
  Slot& slot = slot_of(record);
  if (slot.accesses.empty()) mismatch({record, record.pc}, "no instruction owes this access");
  const auto position = find_access(slot, record);
  OwedAccess& owed = *position;
  check_access(owed, record);
  if (record.kind != AccessKind::fence)
    count(counter_of(record.kind), amount_of(record.kind, record.mask));

  const InstructionRow& row = *owed.instruction.row;
  if (record.kind == AccessKind::group) {
    perform_in_group(slot, owed, record);
  } else {
    perform_global(slot, owed, record);
  }
  owed.mask &= row.accesses_memory() ? ~record.mask : 0;
  if (owed.mask == 0) {
    Group& group = *owed.group;
    if (const std::optional<size_t> space = shared_space(owed.instruction)) {
      --(owed.barriers == group.barriers ? group.recent : group.earlier)[*space];
    }
    slot.accesses.erase(position);
  }
  catch_up(slot);
}

void Lockstep::check_access(const OwedAccess& owed, const AccessRecord& record) const {
  const Decoded& instruction = owed.instruction;
  const Place place{record, owed.pc};
  if (const LaneMask faulty = record.pc == owed.pc ? owed.faulty & record.mask : owed.faulty;
      faulty != 0) {
    const FaultRecord fault = fault_of(owed, number_of(record), lowest_lane(faulty));
    mismatch({record, owed.pc, fault.lane}, "the core did not raise fault {} for address {:#x}",
             static_cast<int>(fault.cause), fault.address);
  }
  if (record.pc != owed.pc || (record.mask & ~owed.mask) != 0) {
    mismatch(place, "an access by PC {} with mask {:#x}, expected PC {} within mask {:#x}",
             record.pc, record.mask, owed.pc, owed.mask);
  }
  if (!kind_fits(record.kind, instruction)) {
    mismatch(place, "the access is of kind {}, which does not fit", static_cast<int>(record.kind));
  }
  const bool is_of_l2 = global_.has_l2() && record.kind == AccessKind::atomic;
  if (instruction.row->is_atomic() && !is_of_l2 && std::popcount(record.mask) != 1) {
    mismatch(place, "an atomic access has mask {:#x}, not one lane", record.mask);
  }
  const std::optional<size_t> space = shared_space(instruction);
  if (space && owed.barriers == owed.group->barriers && owed.group->earlier[*space] != 0) {
    mismatch(place, "the access overtook one that its group made before the barrier");
  }
  if (record.kind == AccessKind::group || record.kind == AccessKind::fence) return;
  for_each_lane(record.mask, [&](size_t lane) {
    const uint32_t address =
        kernel_.device_address(instruction.segment, owed.addresses[lane], number_of(record), lane);
    if ((address ^ record.address) < line_bytes_) return;
    mismatch({record, owed.pc, lane},
             "the access went to the line at {:#x}, expected address {:#x}", record.address,
             address);
  });
}

// Calls load(lane, offset) for each word.
template <typename Load>
void Lockstep::deliver(Slot& slot, uint64_t serial, LaneMask lanes, Load load) {
  auto owed = std::ranges::find(slot.writes, serial, &OwedWrite::serial);
  for (uint32_t offset = 0; owed != slot.writes.end() && owed->serial == serial; offset += 4) {
    OwedWrite& result = *owed++;
    for_each_lane(lanes, [&](size_t lane) {
      const std::optional<uint32_t> value = load(lane, offset);
      (value ? result.known : result.free) |= lane_bit(lane);
      if (value) result.values[lane] = extend_load(result.row->opcode, *value);
    });
    learn(slot, result.reg, lanes & result.known, result.values.data());
  }
}

// Calls store(lane, address, value) for each word. Where lanes share an address, the lowest one's
// value stays.
template <typename Store>
void Lockstep::for_each_store(const OwedAccess& owed, const AccessRecord& record,
                              Store store) const {
  std::array<uint32_t, max_lanes> stored_at;
  size_t stores = 0;
  for_each_lane(record.mask, [&](size_t lane) {
    const uint32_t address = kernel_.device_address(owed.instruction.segment, owed.addresses[lane],
                                                    number_of(record), lane);
    if (std::count(stored_at.data(), stored_at.data() + stores, address) != 0) return;
    stored_at[stores++] = address;
    const bool defined = (owed.undefined_data & lane_bit(lane)) == 0;
    for (uint32_t word = 0; word < owed.instruction.row->words; ++word) {
      store(lane, address + 4 * word,
            defined ? std::optional(owed.stored(word)[lane]) : std::nullopt);
    }
  });
}

void Lockstep::perform_in_group(Slot& slot, const OwedAccess& owed, const AccessRecord& record) {
  const Decoded& instruction = owed.instruction;
  ShadowByte* memory = owed.group->memory.data();
  const uint32_t bytes = std::min(instruction.access_bytes, 4U);
  const auto load = [&](size_t lane, uint32_t offset) {
    return load_shadow(memory + owed.addresses[lane] + offset, bytes);
  };
  if (instruction.row->writes_register()) deliver(slot, owed.serial, record.mask, load);
  if (instruction.row->form == Form::load) return;
  for_each_store(owed, record, [&](size_t lane, uint32_t address, std::optional<uint32_t> value) {
    if (instruction.row->is_atomic()) {
      value = load(lane, 0);
      if (value) value = atomic_result(instruction.opcode, *value, owed.b[lane], owed.c[lane]);
    }
    if (store_shadow(memory + address, bytes, value)) ++epoch_;
  });
}

// What a miss or an atomic finds is known only when it reaches the ordering point.
void Lockstep::perform_global(Slot& slot, const OwedAccess& owed, const AccessRecord& record) {
  const Decoded& instruction = owed.instruction;
  const uint32_t bytes = std::min(instruction.access_bytes, 4U);
  const auto address_of = [&](size_t lane) {
    return kernel_.device_address(instruction.segment, owed.addresses[lane], number_of(record),
                                  lane);
  };
  OwedBusWrite write{.place = {record, owed.pc}, .bytes = {}};
  if (record.kind == AccessKind::fence) {
    global_.fence(record, instruction.opcode == Opcode::memfence_scacq);
  } else if (record.kind == AccessKind::store) {
    for_each_store(owed, record, [&](size_t lane, uint32_t address, std::optional<uint32_t> value) {
      write.add(lane, address, bytes, value);
    });
    global_.store(record, std::move(write));
  } else if (record.kind == AccessKind::atomic) {
    LaneValues addresses;
    uint64_t words = 0;
    for_each_lane(record.mask, [&](size_t lane) {
      addresses[lane] = address_of(lane);
      words |= uint64_t{1} << addresses[lane] % line_bytes_ / 4;
    });
    if (std::popcount(words) != std::popcount(record.mask))
      mismatch({record, owed.pc}, "two lanes of an atomic access use one word");
    global_.atomic(
        record, [=, this, &slot, serial = owed.serial, lanes = record.mask, b = owed.b, c = owed.c,
                 opcode = instruction.opcode](const ShadowByte* line) mutable {
          deliver(slot, serial, lanes, [&](size_t lane, uint32_t) {
            const auto old = load_shadow(line + addresses[lane] % line_bytes_, bytes);
            write.add(
                lane, addresses[lane], bytes,
                old ? std::optional(atomic_result(opcode, *old, b[lane], c[lane])) : std::nullopt);
            return old;
          });

          return std::move(write);
        });
  } else {
    std::array<uint8_t, max_lanes> offsets{};
    for_each_lane(record.mask, [&](size_t lane) {
      offsets[lane] = static_cast<uint8_t>(address_of(lane) % line_bytes_);
    });
    const auto read = [=, &slot, serial = owed.serial,
                       lanes = record.mask](const ShadowByte* line) {
      deliver(slot, serial, lanes, [&](size_t lane, uint32_t offset) {
        return load_shadow(line + offsets[lane] + offset, bytes);
      });
    };
    if (const ShadowByte* line = global_.load(record)) {
      read(line);
    } else {
      global_.await_line(record, read);
    }
  }
}

FaultRecord Lockstep::fault_of(const OwedAccess& owed, uint32_t slot, size_t lane) const {
  const uint32_t address = owed.addresses[lane];
  return {kernel_.access_fault(owed.instruction.segment, address, owed.instruction.access_bytes),
          owed.pc, address, slot, static_cast<uint32_t>(lane)};
}

}  // namespace heddle
