// Lays out the blocks and encodes them.
#include <algorithm>
#include <bit>

#include "compiler/finalizer/passes.h"
#include "compiler/hsail/module.h"
#include "support/error.h"

namespace heddle::finalizer {
namespace {

// Reverse postorder, except that a loop's test moves from its top to its bottom, where one branch
// serves for both the test and the way back.
std::vector<BlockId> layout(const std::vector<Block>& blocks) {
  std::vector<BlockId> follower(blocks.size(), none);
  std::vector<bool> moved(blocks.size());
  for (BlockId latch = 0; latch < blocks.size(); ++latch) {
    if (blocks[latch].edges.size() != 1) continue;
    const BlockId header = blocks[latch].edges[0].target;
    const std::vector<Edge>& edges = blocks[header].edges;
    const bool exits_past_latch =
        edges.size() == 2 && (edges[0].target == latch + 1 || edges[1].target == latch + 1);
    if (header < latch && exits_past_latch && !moved[header]) {
      follower[latch] = header;
      moved[header] = true;
    }
  }
  std::vector<BlockId> order;
  for (BlockId id = 0; id < blocks.size(); ++id) {
    if (!moved[id]) order.push_back(id);
    if (follower[id] != none) order.push_back(follower[id]);
  }
  return order;
}

Instruction instruction_for(const Op& op) {
  Instruction instruction{.opcode = op.opcode,
                          .d = static_cast<uint8_t>(op.result),
                          .immediate = op.offset,
                          .ftz = op.ftz,
                          .segment = op.segment,
                          .fresh = op.access == Access::ordered && op.segment == Segment::global};
  for (size_t index = 0; index < op.sources.size(); ++index) {
    const Operand source = op.sources[index];
    if (source.is_value()) instruction.sources[index] = static_cast<uint8_t>(source.value());
    if (!source.is_constant()) continue;
    instruction.immediate += source.constant();
    if (op.row().accesses_memory()) {
      instruction.absolute = true;
    } else {
      instruction.immediate_source = static_cast<ImmediateSource>(index + 1);
    }
  }
  return instruction;
}

class Emitter {
 public:
  Emitter(const Function& function, Kernel& kernel)
      : function_(function), kernel_(kernel), meeting_points_(reconvergence_points(function)) {}

  void run() {
    const uint32_t object_bit = 1U << static_cast<int>(Preload::kernel_object);
    const bool finds_data = (kernel_.descriptor.preloads & object_bit) != 0;
    if (finds_data) add({}, function_.blocks[0].position);

    const std::vector<BlockId> order = layout(function_.blocks);
    std::vector<uint32_t> starts(order.size());
    for (size_t place = 0; place < order.size(); ++place) {
      starts[order[place]] = static_cast<uint32_t>(instructions_.size());
      add_block(order[place], place + 1 < order.size() ? order[place + 1] : none);
    }
    if (instructions_.size() >= no_reconvergence) {
      fail(Status::bad_input, "{} has {} instructions; the limit is {}", function_.description,
           instructions_.size(), no_reconvergence - 1);
    }

    kernel_.code.resize(instructions_.size());
    if (finds_data) {
      const auto reg =
          static_cast<uint8_t>(std::popcount(kernel_.descriptor.preloads & (object_bit - 1)));
      instructions_[0] = {.opcode = Opcode::add_u32,
                          .d = reg,
                          .sources = {reg},
                          .immediate_source = ImmediateSource::b,
                          .immediate = kernel_.data_offset()};
    }
    std::ranges::transform(instructions_, kernel_.code.begin(), [&](Instruction instruction) {
      const BlockId meeting_point = instruction.reconvergence;
      instruction.target = starts[instruction.target];
      instruction.reconvergence = meeting_point == none ? no_reconvergence : starts[meeting_point];
      return encode(instruction);
    });
  }

 private:
  // Until all are placed, targets and reconvergence points are blocks.
  void add(const Instruction& instruction, const hsail::Position* position) {
    instructions_.push_back(instruction);
    kernel_.lines.push_back({position->file, position->line, position->hsail_line});
  }

  void add_block(BlockId id, BlockId next) {
    const Block& block = function_.blocks[id];
    for (const Op& op : block.ops) {
      if (op.access != Access::silent) add(instruction_for(op), op.position);
    }
    if (block.edges.empty()) return add({.opcode = Opcode::ret}, block.position);
    BlockId onward = block.edges[0].target;
    if (block.edges.size() == 2) {
      const BlockId otherwise = block.edges[1].target;
      // Where neither side is next, the conditional branch takes the one that stays in the loop.
      const bool inverted =
          onward == next || (otherwise != next && function_.blocks[otherwise].loop_depth >
                                                      function_.blocks[onward].loop_depth);
      add({.opcode = inverted ? Opcode::cbrz : Opcode::cbr,
           .sources = {static_cast<uint8_t>(block.condition.value())},
           .target = inverted ? otherwise : onward,
           .reconvergence = meeting_points_[id]},
          block.position);
      if (!inverted) onward = otherwise;
    }
    if (onward != next) add({.opcode = Opcode::br, .target = onward}, block.position);
  }

  const Function& function_;
  Kernel& kernel_;
  std::vector<BlockId> meeting_points_;
  std::vector<Instruction> instructions_;
};

}  // namespace

void emit_code(const Function& function, Kernel& kernel) { Emitter(function, kernel).run(); }

}  // namespace heddle::finalizer
