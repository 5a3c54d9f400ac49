// Lays out the blocks and encodes them.
#include <algorithm>
#include <bit>
#include <span>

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

// A pass or a receive is a copy, unless its value is in the right register already.
Op copy_for(const Op& step) {
  if (step.step == Step::pass) return make_copy(step.offset, step.sources[0], step.position);
  return make_copy(step.result, Operand::of(step.offset), step.position);
}

class Emitter {
 public:
  Emitter(Kernel& kernel, size_t subroutines) : kernel_(kernel), calls_(subroutines) {}

  void run(const Function& function, const std::deque<Function>& subroutines) {
    const uint32_t object_bit = 1U << static_cast<int>(Preload::kernel_object);
    const bool finds_data = (kernel_.descriptor.preloads & object_bit) != 0;
    if (finds_data) add({}, function.blocks[0].position);
    add_function(function, {});
    // Callers come first, so that each subroutine knows all its calls.
    for (size_t place = subroutines.size(); place-- > 0;) {
      for (const uint32_t jump : calls_[place]) instructions_[jump].target = next_pc();
      if (!calls_[place].empty()) add_function(subroutines[place], calls_[place]);
    }
    if (instructions_.size() >= no_reconvergence) {
      fail(Status::bad_input, "{} has {} instructions; the limit is {}", function.description,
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
    std::ranges::transform(instructions_, kernel_.code.begin(), encode);
  }

 private:
  [[nodiscard]] uint32_t next_pc() const { return static_cast<uint32_t>(instructions_.size()); }

  void add(const Instruction& instruction, const hsail::Position* position) {
    instructions_.push_back(instruction);
    kernel_.notes.emplace_back();
    kernel_.lines.push_back({position->file, position->line, position->hsail_line});
  }

  void add(const Op& op) {
    if (op.step == Step::call) {
      add(make_copy(0, static_cast<uint32_t>(calls_[op.offset].size()), op.position));
      calls_[op.offset].push_back(next_pc());
      add({.opcode = Opcode::br}, op.position);
    } else if (op.step == Step::pass || op.step == Step::receive) {
      if (const Op copy = copy_for(op); copy.sources[0] != Operand::of(copy.result)) add(copy);
    } else if (op.step == Step::none && op.access != Access::silent) {
      add(instruction_for(op), op.position);
      kernel_.notes.back() = {op.object, op.role};
    }
  }

  // `calls` are the PCs of the jumps to a subroutine, and empty for the kernel.
  void add_function(const Function& function, std::span<const uint32_t> calls) {
    const std::vector<BlockId> meeting_points = reconvergence_points(function);
    const std::vector<BlockId> order = layout(function.blocks);
    std::vector<uint32_t> starts(order.size());
    std::vector<uint32_t> branches;  // Until all blocks are placed, these name blocks, not PCs.
    for (size_t place = 0; place < order.size(); ++place) {
      const Block& block = function.blocks[order[place]];
      starts[order[place]] = next_pc();
      for (const Op& op : block.ops) add(op);
      if (!block.edges.empty()) {
        const uint32_t first = next_pc();
        add_branches(function, block, meeting_points[order[place]],
                     place + 1 < order.size() ? order[place + 1] : none);
        for (uint32_t pc = first; pc < next_pc(); ++pc) branches.push_back(pc);
      } else if (calls.empty()) {
        add({.opcode = Opcode::ret}, block.position);
      } else {
        add_way_back(calls, 0, function.registers - 1, block.position);
      }
    }
    for (const uint32_t pc : branches) {
      Instruction& branch = instructions_[pc];
      branch.target = starts[branch.target];
      branch.reconvergence =
          branch.reconvergence == none ? no_reconvergence : starts[branch.reconvergence];
    }
  }

  void add_branches(const Function& function, const Block& block, BlockId meeting_point,
                    BlockId next) {
    BlockId onward = block.edges[0].target;
    if (block.edges.size() == 2) {
      const BlockId otherwise = block.edges[1].target;
      // Where neither side is next, the conditional branch takes the one that stays in the loop.
      const bool inverted =
          onward == next || (otherwise != next && function.blocks[otherwise].loop_depth >
                                                      function.blocks[onward].loop_depth);
      add({.opcode = inverted ? Opcode::cbrz : Opcode::cbr,
           .sources = {static_cast<uint8_t>(block.condition.value())},
           .target = inverted ? otherwise : onward,
           .reconvergence = meeting_point},
          block.position);
      if (!inverted) onward = otherwise;
    }
    if (onward != next) add({.opcode = Opcode::br, .target = onward}, block.position);
  }

  // A binary search for register 0 among `calls`, the first of which has the number `first`.
  void add_way_back(std::span<const uint32_t> calls, uint32_t first, Value spare,
                    const hsail::Position* position) {
    if (calls.size() == 1) return add({.opcode = Opcode::br, .target = calls[0] + 1}, position);
    const auto half = static_cast<uint32_t>(calls.size() / 2);
    add({.opcode = Opcode::cmp_lt_u32,
         .result = spare,
         .sources = {Operand::of(0), first + half},
         .position = position});
    const uint32_t test = next_pc();
    add({.opcode = Opcode::cbr,
         .sources = {static_cast<uint8_t>(spare)},
         .target = calls[0] + 1,
         .reconvergence = no_reconvergence},
        position);
    add_way_back(calls.subspan(half), first + half, spare, position);
    if (half == 1) return;
    instructions_[test].target = next_pc();
    add_way_back(calls.first(half), first, spare, position);
  }

  Kernel& kernel_;
  std::vector<std::vector<uint32_t>> calls_;  // For each subroutine.
  std::vector<Instruction> instructions_;
};

}  // namespace

void emit_code(const Function& function, const std::deque<Function>& subroutines, Kernel& kernel) {
  Emitter(kernel, subroutines.size()).run(function, subroutines);
}

}  // namespace heddle::finalizer
