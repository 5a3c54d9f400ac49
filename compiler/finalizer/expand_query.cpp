// Ids and sizes, which derive from the preloaded registers; the clock; cross-lane instructions.
#include <stdexcept>

#include "compiler/finalizer/expand.h"
#include "compiler/finalizer/integers.h"

namespace heddle::finalizer {
namespace {

using enum Opcode;
using hsail::Operation;

Operand group_size(const Launch& launch, uint32_t dimension) {
  const uint32_t required = launch.group_size[dimension];
  return required != 0 ? Operand(required) : preloaded(Preload::workgroupsize_x, dimension);
}

// The group's size once it is cut to the grid.
Operand current_group_size(Builder& b, const Launch& launch, uint32_t dimension) {
  const Operand size = group_size(launch, dimension);
  const Operand start = b.emit(sub_u32, preloaded(Preload::workitemabsid_x, dimension),
                               preloaded(Preload::workitemid_x, dimension));
  return b.emit(min_u32, size, b.emit(sub_u32, preloaded(Preload::gridsize_x, dimension), start));
}

Operand grid_groups(Builder& b, const Launch& launch, uint32_t dimension) {
  const Operand last = b.emit(sub_u32, preloaded(Preload::gridsize_x, dimension), 1);
  return b.emit(add_u32, b.emit(div_u32, last, group_size(launch, dimension)), 1);
}

// x + width × (y + height × z), in two words.
Words flatten(Builder& b, Preload ids, Operand width, Operand height) {
  Integers ints(b, false);
  const auto id = [&](uint32_t dimension) { return Words{preloaded(ids, dimension), 0}; };
  const Words row = ints.add(ints.multiply(id(2), {height, 0}), id(1));
  return ints.add(ints.multiply(row, {width, 0}), id(0));
}

// If the high half changed meanwhile, the moment of the change serves as the reading.
Words read_clock(Builder& b) {
  const Operand before = b.emit(clockhi_u32);
  const Operand low = b.emit(clock_u32);
  const Operand high = b.emit(clockhi_u32);
  return {b.emit(cmov_b32, b.emit(cmp_eq_b32, before, high), low, 0), high};
}

Words lane_mask(Builder& b, const Launch& launch, Operand vote) {
  return {b.emit(activelanemask_b32, vote),
          launch.lanes > 32 ? b.emit(activelanemaskhi_b32, vote) : 0};
}

Words count_lanes(Builder& b, const Words& mask) {
  const Operand low = b.emit(popcount_b32, mask[0]);
  return {b.emit(add_u32, low, b.emit(popcount_b32, mask[1]))};
}

Words expand_cross_lane(Builder& b, const hsail::Instruction& instruction, const Sources& s,
                        const Launch& launch) {
  Integers ints(b, false);
  switch (instruction.operation) {
    case Operation::activelanecount:
      return count_lanes(b, lane_mask(b, launch, s[0][0]));
    case Operation::activelaneid: {
      const Words lower_lanes =
          ints.invert(ints.shift_left({~0U, ~0U}, preloaded(Preload::laneid)));
      return count_lanes(b, ints.bitwise(and_b32, lane_mask(b, launch, 1), lower_lanes));
    }
    case Operation::activelanemask:
      return lane_mask(b, launch, s[0][0]);
    case Operation::activelanepermute: {
      const Words theirs = ints.bitwise(activelanepermute_b32, s[0], Words(s[0].size(), s[1][0]));
      return ints.select(s[3][0], s[2], theirs);
    }
    default:
      throw std::logic_error("no expansion for " + instruction.mnemonic);
  }
}

}  // namespace

Words expand_query(Builder& b, const hsail::Instruction& instruction, const Sources& sources,
                   const Launch& launch) {
  const auto dimension = [&] { return sources[0][0].constant(); };
  switch (instruction.operation) {
    case Operation::workitemabsid:
      return {preloaded(Preload::workitemabsid_x, dimension())};
    case Operation::workitemid:
      return {preloaded(Preload::workitemid_x, dimension())};
    case Operation::workgroupid:
      return {preloaded(Preload::workgroupid_x, dimension())};
    case Operation::workgroupsize:
      return {group_size(launch, dimension())};
    case Operation::currentworkgroupsize:
      return {current_group_size(b, launch, dimension())};
    case Operation::gridsize:
      return {preloaded(Preload::gridsize_x, dimension())};
    case Operation::gridgroups:
      return {grid_groups(b, launch, dimension())};
    case Operation::workitemflatabsid:
      return flatten(b, Preload::workitemabsid_x, preloaded(Preload::gridsize_x),
                     preloaded(Preload::gridsize_y));
    case Operation::workitemflatid:
      return flatten(b, Preload::workitemid_x, group_size(launch, 0), group_size(launch, 1));
    case Operation::currentworkitemflatid: {
      const Operand width = current_group_size(b, launch, 0);
      return flatten(b, Preload::workitemid_x, width, current_group_size(b, launch, 1));
    }
    case Operation::dim:
      return {preloaded(Preload::dim)};
    case Operation::laneid:
      return {preloaded(Preload::laneid)};
    case Operation::kernargbaseptr:
      return {preloaded(Preload::kernargbaseptr)};
    case Operation::groupbaseptr:
      return {0};
    case Operation::clock:
      return read_clock(b);
    default:
      return expand_cross_lane(b, instruction, sources, launch);
  }
}

}  // namespace heddle::finalizer
