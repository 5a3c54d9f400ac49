#include "isa/emulator/warp.h"

#include <algorithm>

namespace heddle {

Warp::Warp(const RunningKernel& kernel, const Dim3& group, uint32_t index)
    : kernel_(&kernel),
      group_(group),
      index_(index),
      lanes_(kernel.lanes()),
      simt_(kernel.lanes_of(group, index)),
      registers_(max_registers * lanes_, junk_byte * 0x01010101U) {
  size_t reg = 0;
  LaneValues values{};
  for (int which = 0; which < preload_count; ++which) {
    if (((kernel.descriptor().preloads >> which) & 1) == 0) continue;
    for_each_lane(simt_.mask(), [&](size_t lane) {
      values[lane] = kernel.preload(static_cast<Preload>(which), group, index, lane);
    });
    write(reg++, simt_.mask(), values.data());
  }
}

Dim3 Warp::work_item(size_t lane) const {
  return {kernel_->preload(Preload::workitemabsid_x, group_, index_, lane),
          kernel_->preload(Preload::workitemabsid_y, group_, index_, lane),
          kernel_->preload(Preload::workitemabsid_z, group_, index_, lane)};
}

void Warp::write(size_t reg, LaneMask mask, const uint32_t* values) {
  uint32_t* row = &registers_[reg * lanes_];
  if (mask == low_bits(static_cast<int>(lanes_))) {
    std::copy_n(values, lanes_, row);
  } else {
    for_each_lane(mask, [&](size_t lane) { row[lane] = values[lane]; });
  }
  defined_[reg] |= mask;
}

LaneMask Warp::undefined_results(const Decoded& instruction) const {
  const LaneMask lanes =
      undefined(instruction, 0) | undefined(instruction, 1) | undefined(instruction, 2);
  const bool crosses_lanes = lanes != 0 && instruction.row->crosses_lanes;
  return crosses_lanes ? simt_.mask() : lanes;
}

void Warp::compute(const Decoded& instruction, uint64_t clock, LaneValues& results,
                   size_t word) const {
  LaneValues immediate;
  Operands operands{.lanes = lanes_, .mask = simt_.mask(), .clock = clock};
  for (size_t source = 0; source < 3; ++source) {
    operands.sources[source] =
        instruction.from_register[source] ? read(instruction.sources[source]) : immediate.data();
  }
  std::fill_n(immediate.begin(), lanes_, instruction.immediate);
  if (instruction.row->unit == Unit::dp) {
    static constexpr LaneValues zeros{};
    operands.word = word;
    for (size_t source = 0; source < 3; ++source) {
      const bool is_pair = instruction.from_register[source];
      operands.high_words[source] =
          is_pair ? read(instruction.sources[source] + 1U) : immediate.data();
      if (!is_pair) operands.sources[source] = zeros.data();
    }
  }
  heddle::compute(instruction.opcode, instruction.ftz, operands, results);
}

MemoryAccess Warp::access(const Decoded& instruction) const {
  MemoryAccess access{.instruction = instruction, .pc = simt_.pc(), .mask = simt_.mask()};
  if (!instruction.row->accesses_memory()) return access;
  const uint32_t* base = read(instruction.sources[0]);
  for_each_lane(access.mask, [&](size_t lane) {
    const uint32_t address = (instruction.absolute ? 0 : base[lane]) + instruction.immediate;
    access.addresses[lane] = address;
    if (kernel_->access_fault(instruction.segment, address, instruction.access_bytes) !=
        Fault::none) {
      access.faulty |= lane_bit(lane);
    }
  });
  std::copy_n(read(instruction.sources[1]), lanes_, access.b.begin());
  std::copy_n(read(instruction.sources[2]), lanes_, access.c.begin());
  for (size_t word = 1; word < instruction.words_read[1]; ++word) {
    std::copy_n(read(instruction.sources[1] + word), lanes_, access.after_b.emplace_back().begin());
  }
  return access;
}

LaneMask Warp::taken(const Decoded& branch) const {
  const uint32_t* condition = read(branch.sources[0]);
  LaneMask lanes = 0;
  for_each_lane(simt_.mask(), [&](size_t lane) {
    if ((condition[lane] != 0) == (branch.opcode == Opcode::cbr)) lanes |= lane_bit(lane);
  });
  return lanes;
}

bool Warp::diverges(const Decoded& branch) const {
  const LaneMask lanes = taken(branch);
  return lanes != 0 && lanes != simt_.mask();
}

bool Warp::control(const Decoded& instruction) {
  if (instruction.opcode == Opcode::barrier) return simt_.park_lanes();
  if (instruction.opcode == Opcode::ret) {
    simt_.end_lanes();
  } else if (instruction.opcode == Opcode::br) {
    simt_.go_to(instruction.target);
  } else {
    simt_.branch(taken(instruction), instruction.target, instruction.reconvergence);
  }
  return true;
}

}  // namespace heddle
