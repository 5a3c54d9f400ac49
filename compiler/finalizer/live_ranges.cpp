#include "compiler/finalizer/live_ranges.h"

#include <algorithm>

#include "compiler/finalizer/flow.h"

namespace heddle::finalizer {

std::vector<LiveRange> live_ranges(const Function& function, Value first_carrier) {
  const Liveness live = analyse_liveness(function);
  std::vector<LiveRange> ranges(function.values);
  uint32_t point = 0;
  const auto read = [&](Operand operand) {
    if (operand.is_value()) ranges[operand.value()].back().end = point + 1;
  };
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    const Block& block = function.blocks[id];
    for (const Value value : live.in[id]) {
      LiveRange& range = ranges[value];
      const bool continues =
          !range.empty() && range.back().end == point && range.back().content == value;
      if (!continues) range.push_back({point, point + 1, value});
    }
    for (const Op& op : block.ops) {
      for_each_read(op, [&](Value value) { read(Operand::of(value)); });
      for_each_written(op, [&](Value value) {
        const bool carries = op.is_copy() && value >= first_carrier;
        ranges[value].push_back({point + 1, point + 2, carries ? op.sources[0].value() : value});
      });
      point += 2;
    }
    for_each_exit_operand(block, read);
    point += 2;
    for (const Value value : live.out[id]) ranges[value].back().end = point;
  }
  return ranges;
}

void Occupancy::add(Span span) {
  auto next = by_end_.upper_bound(span.start);
  for (; next != by_end_.end() && next->second.start < span.end; next = by_end_.erase(next)) {
    span.start = std::min(span.start, next->second.start);
    span.end = std::max(span.end, next->second.end);
  }
  by_end_.emplace_hint(next, span.end, span);
}

}  // namespace heddle::finalizer
