// Lockstep: executing what was issued, and checking the register writes that follow.
#include <algorithm>

#include "isa/emulator/kernel_checks.h"
#include "isa/emulator/mistakes/finder.h"
#include "isa/native_bounds.h"
#include "tb/check/lockstep/lockstep.h"

namespace heddle {
namespace {

bool reads_clock(const InstructionRow& row) { return row.form == Form::d; }

// The core's clock starts at its own reset, and may reach the SP through a register or two.
bool clock_allowed(Opcode opcode, uint32_t value, uint64_t issued, uint64_t written) {
  constexpr uint64_t skew = 8;
  const int shift = opcode == Opcode::clockhi_u32 ? 32 : 0;
  const auto earliest = static_cast<uint32_t>((issued - std::min(issued, skew)) >> shift);
  const auto latest = static_cast<uint32_t>((written + skew) >> shift);
  return value - earliest <= latest - earliest;
}

}  // namespace

FaultRecord Lockstep::control_fault(Fault cause, const IssueRecord& record) const {
  return {cause, record.pc, 0, number_of(record), static_cast<uint32_t>(lowest_lane(record.mask))};
}

void Lockstep::follow(const IssueRecord& record) {
  Slot& slot = slot_of(record);
  if (!slot.warp) mismatch({record, record.pc}, "a warp that never started issued");
  count(Counter::issued);
  count(Counter::lane_instructions, static_cast<uint64_t>(std::popcount(record.mask)));
  if (!slot.issued.empty() || !try_execute(slot, record)) slot.issued.push_back(record);
}

void Lockstep::catch_up(Slot& slot) {
  while (!slot.issued.empty() && try_execute(slot, slot.issued.front())) slot.issued.pop_front();
}

// False if the instruction must wait for a register's value.
bool Lockstep::try_execute(Slot& slot, const IssueRecord& record) {
  if (slot.fault) return true;
  const SimtStack& simt = slot.warp->simt();
  const Place place{record, record.pc};
  if (simt.state() == SimtStack::State::ended) mismatch(place, "the warp issued after its end");
  if (simt.state() == SimtStack::State::at_barrier) {
    mismatch(place, "the warp left a barrier before the rest of its group had arrived");
  }
  if (record.pc != simt.pc() || record.mask != simt.mask()) {
    mismatch({record, simt.pc()},
             "the warp issued PC {} with mask {:#x}, expected PC {} with mask {:#x}", record.pc,
             record.mask, simt.pc(), simt.mask());
  }
  const Decoded& instruction = kernel_.instruction(record.pc);
  if (instruction.row == nullptr) {
    slot.fault = control_fault(Fault::illegal_instruction, record);
    return true;
  }
  if (slot.unknown_registers == 0) {
    slot.watch.observe(*slot.warp, epoch_, loop_period(kernel_));
  } else {
    const auto is_unknown = [&](size_t first, size_t words) {
      return std::ranges::any_of(std::span(slot.unknown).subspan(first, words), std::identity());
    };
    for (size_t source = 0; source < 3; ++source) {
      if (is_unknown(instruction.sources[source], instruction.words_read[source])) return false;
    }
    if (instruction.row->writes_register() && is_unknown(instruction.d, instruction.row->words))
      return false;
  }

  if (finder_) finder_->before(number_of(record), instruction);
  ++serial_;
  if (instruction.row->unit == Unit::control) {
    execute_control(slot, record, instruction);
  } else if (instruction.row->unit == Unit::lsu) {
    execute_access(slot, record, instruction);
  } else {
    execute_arithmetic(slot, record, instruction);
  }
  return true;
}

void Lockstep::execute_control(Slot& slot, const IssueRecord& record, const Decoded& instruction) {
  Warp& warp = *slot.warp;
  if (instruction.row->form == Form::branch) {
    check_defined(hints_, warp, instruction);
    if (warp.diverges(instruction)) count(Counter::divergent_branches);
  }
  if (outcomes_ != nullptr) {
    outcomes_[record.core].taken[record.warp] =
        instruction.row->form == Form::branch ? warp.taken(instruction) : record.mask;
  }
  if (instruction.opcode == Opcode::barrier) slot.watch.note_barrier();
  if (instruction.opcode == Opcode::ret) ++epoch_;
  if (!warp.control(instruction)) slot.fault = control_fault(Fault::divergent_barrier, record);
  if (warp.simt().state() != SimtStack::State::running) synchronise(record, slot);
}

void Lockstep::execute_arithmetic(Slot& slot, const IssueRecord& record,
                                  const Decoded& instruction) {
  Warp& warp = *slot.warp;
  const size_t words = instruction.row->words;
  for (size_t word = 0; word < words; ++word) {
    OwedWrite& owed = owe_write(slot, record, instruction, word);
    owed.free = warp.undefined_results(instruction);
    if (reads_clock(*instruction.row)) {
      owed.bounded = record.mask;
      ++epoch_;
    } else if (instruction.row->feature == Feature::native) {
      owed.bounded = record.mask & ~owed.free;
      Decoded copy = instruction;
      copy.opcode = Opcode::mov_b32;
      warp.compute(copy, 0, owed.values);
    } else {
      owed.known = record.mask & ~owed.free;
      warp.compute(instruction, 0, owed.values, word);
    }
  }
  // Only now, since the result may take the place of a source.
  for (auto owed = slot.writes.end() - static_cast<ptrdiff_t>(words); owed != slot.writes.end();
       ++owed) {
    warp.write(owed->reg, owed->known, owed->values.data());
    await(slot, owed->reg, record.mask & ~owed->known);
  }
  warp.simt().step();
}

Lockstep::OwedWrite& Lockstep::owe_write(Slot& slot, const IssueRecord& record,
                                         const Decoded& instruction, size_t word) {
  OwedWrite& owed = slot.writes.emplace_back();
  owed.serial = serial_;
  owed.cycle = record.cycle;
  owed.pc = record.pc;
  owed.reg = static_cast<uint8_t>(instruction.d + word);
  owed.ftz = instruction.ftz;
  owed.row = instruction.row;
  owed.lanes = record.mask;
  return owed;
}

void Lockstep::await(Slot& slot, size_t reg, LaneMask lanes) {
  if (lanes == 0) return;
  slot.unknown[reg] = lanes;
  ++slot.unknown_registers;
}

void Lockstep::learn(Slot& slot, size_t reg, LaneMask lanes, const uint32_t* values) {
  if (lanes == 0) return;
  slot.warp->write(reg, lanes, values);
  slot.unknown[reg] &= ~lanes;
  if (slot.unknown[reg] == 0) --slot.unknown_registers;
}

void Lockstep::follow(const WriteRecord& record) {
  Slot& slot = slot_of(record);
  if (slot.fault) return;
  const auto owed = std::ranges::find_if(slot.writes, [&](const OwedWrite& candidate) {
    return candidate.row->unit == Unit::sp ? record.from_sp
                                           : !record.from_sp && candidate.reg == record.reg;
  });
  if (owed == slot.writes.end()) {
    take_preload(slot, record);
    return;
  }
  const bool lanes_fit =
      record.from_sp ? record.mask == owed->lanes : (record.mask & ~owed->lanes) == 0;
  if (record.reg != owed->reg || !lanes_fit) {
    mismatch({record, owed->pc}, "r{} was written with mask {:#x}, expected r{} with mask {:#x}",
             record.reg, record.mask, owed->reg, owed->lanes);
  }
  check_values(*owed, record);
  learn(slot, record.reg, record.mask & ~owed->known, record.data);
  owed->lanes &= ~record.mask;
  if (owed->lanes == 0) slot.writes.erase(owed);
  catch_up(slot);
}

// A write that no instruction owes is legal only as a preload for the next warp.
void Lockstep::take_preload(Slot& slot, const WriteRecord& record) {
  if (!slot.issued.empty()) {
    mismatch({record, slot.issued.front().pc},
             "r{} was written while this instruction still lacked the value of a register",
             record.reg);
  }
  if (record.from_sp || slot.live()) {
    mismatch({record}, "r{} was written with mask {:#x}, but no instruction owes that write",
             record.reg, record.mask);
  }
  if (slot.preloads.size() <= record.reg) slot.preloads.resize(record.reg + 1);
  auto& preload = slot.preloads[record.reg];
  preload.first |= record.mask;
  for_each_lane(record.mask, [&](size_t lane) { preload.second[lane] = record.data[lane]; });
  ++epoch_;
}

void Lockstep::check_values(const OwedWrite& owed, const WriteRecord& record) const {
  if (const LaneMask early = record.mask & ~(owed.known | owed.bounded | owed.free); early != 0) {
    mismatch({record, owed.pc, lowest_lane(early)}, "r{} was written before the lane's access",
             owed.reg);
  }
  for_each_lane(record.mask & owed.known, [&](size_t lane) {
    if (record.data[lane] == owed.values[lane]) return;
    mismatch({record, owed.pc, lane}, "r{} was written with {:#010x}, expected {:#010x}", owed.reg,
             record.data[lane], owed.values[lane]);
  });
  const Opcode opcode = owed.row->opcode;
  for_each_lane(record.mask & owed.bounded, [&](size_t lane) {
    const uint32_t value = record.data[lane];
    if (reads_clock(*owed.row)) {
      if (clock_allowed(opcode, value, owed.cycle, record.cycle)) return;
      mismatch({record, owed.pc, lane},
               "the clock read {}, but the instruction ran in cycles {} to {}", value, owed.cycle,
               record.cycle);
    }
    const uint32_t source = owed.values[lane];
    if (native_result_allowed(opcode, source, value, owed.ftz)) return;
    mismatch({record, owed.pc, lane},
             "r{} was written with {:#010x}, too far from {:#010x}, for a source of {:#010x}",
             owed.reg, value, compute(opcode, owed.ftz, source), source);
  });
}

}  // namespace heddle
