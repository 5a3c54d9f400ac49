#include "tb/check/cycles/coalescer.h"

namespace heddle::timing {
namespace {

using Kind = MemoryOp::Kind;

// Each bank serves its lowest lane, and those that want the same of it.
LaneMask without_conflicts(const MemoryOp& op, LaneMask lanes, uint32_t banks) {
  const uint32_t ignored = op.kind == Kind::store ? 0 : 3;
  std::array<uint32_t, 64> served;
  uint64_t used = 0;
  LaneMask passing = 0;
  for_each_lane(lanes, [&](size_t lane) {
    const uint32_t wanted = op.addresses[lane] | ignored;
    const uint32_t bank = wanted / 4 & (banks - 1);
    const bool wins = ((used >> bank) & 1) == 0;
    if (wins) served[bank] = wanted;
    used |= uint64_t{1} << bank;
    if (wins || (served[bank] == wanted && op.kind != Kind::update)) passing |= lane_bit(lane);
  });
  return passing;
}

LaneMask in_line(const MemoryOp& op, LaneMask lanes, uint32_t line, int line_shift) {
  LaneMask sharing = 0;
  for_each_lane(lanes, [&](size_t lane) {
    if (op.addresses[lane] >> line_shift == line) sharing |= lane_bit(lane);
  });
  return sharing;
}

}  // namespace

Split split_access(const Config& config, const std::shared_ptr<MemoryOp>& op,
                   std::deque<Pass>& passes) {
  const int width = std::min(config.lsu.lanes, config.core.lanes);
  const bool one_beat = width == config.core.lanes;
  const bool whole_lines = one_beat && config.lsu.coalescing;
  const bool lineless = op->in_group || op->kind == Kind::fence;
  const bool is_by_lane = op->kind == Kind::atomic ||
                          (op->kind == Kind::update && op->facts->opcode == Opcode::atomic_cas_b32);
  const bool has_conflicts = op->kind == Kind::store || op->kind == Kind::update ||
                             (op->kind == Kind::load && op->in_group);
  const auto banks =
      static_cast<uint32_t>(op->in_group ? config.group_memory.banks : config.l1.line / 4);
  const int line_shift = index_bits(config.l1.line);

  Split split;
  int index = 0;
  for (LaneMask left = op->mask; left != 0; ++split.requests) {
    // Where lanes that store to one address may be parted, the lowest must come last.
    const size_t leader = op->kind == Kind::store && !whole_lines
                              ? static_cast<size_t>(63 - std::countl_zero(left))
                              : lowest_lane(left);
    const uint32_t line = op->addresses[leader] >> line_shift;
    LaneMask request = left & low_bits(width) << (leader & ~static_cast<size_t>(width - 1));
    if (is_by_lane || (!lineless && !config.lsu.coalescing)) {
      request = lane_bit(leader);
    } else if (!lineless) {
      request = in_line(*op, request, line, line_shift);
    }
    left &= ~request;
    while (request != 0) {
      const LaneMask lanes = has_conflicts ? without_conflicts(*op, request, banks) : request;
      request &= ~lanes;
      passes.push_back({op, lanes, line, index++, request == 0, request == 0 && left == 0});
    }
  }
  const bool fills_one_line =
      whole_lines && split.requests == 1 && op->mask == low_bits(config.core.lanes);
  split.known_early = op->kind != Kind::atomic && op->kind != Kind::update &&
                      ((lineless && one_beat) || fills_one_line);
  return split;
}

}  // namespace heddle::timing
