// The finalizer's form of a kernel: the core's instructions over any number of 32-bit values.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <string>
#include <vector>

#include "isa/code_object.h"
#include "isa/dispatch.h"
#include "isa/encoding.h"

namespace heddle::hsail {
struct Position;
}

namespace heddle::finalizer {

// Values below preload_count are the Preloads, which the kernel starts with and never assigns.
using Value = uint32_t;
using BlockId = uint32_t;
inline constexpr uint32_t none = UINT32_MAX;

// A value, a constant or nothing. A plain number converts to a constant.
class Operand {
 public:
  constexpr Operand() = default;
  constexpr Operand(uint32_t constant) : kind_(Kind::constant), bits_(constant) {}
  static constexpr Operand of(Value value) { return {Kind::value, value}; }

  [[nodiscard]] constexpr bool exists() const { return kind_ != Kind::nothing; }
  [[nodiscard]] constexpr bool is_value() const { return kind_ == Kind::value; }
  [[nodiscard]] constexpr bool is_constant() const { return kind_ == Kind::constant; }
  [[nodiscard]] constexpr Value value() const { return bits_; }
  [[nodiscard]] constexpr uint32_t constant() const { return bits_; }

  auto operator<=>(const Operand&) const = default;

 private:
  enum class Kind : uint8_t { nothing, value, constant };
  constexpr Operand(Kind kind, uint32_t bits) : kind_(kind), bits_(bits) {}

  Kind kind_ = Kind::nothing;
  uint32_t bits_ = 0;
};

inline Operand preloaded(Preload first, uint32_t dimension = 0) {
  return Operand::of(static_cast<Value>(first) + dimension);
}

// What the passes may do with a memory instruction.
enum class Access : uint8_t {
  plain,
  invariant,  // A load from memory that does not change: it is a function of its address.
  // Nothing that touches memory may cross it, and it always stays. A global load passes the L1 by.
  ordered,
  momentary,  // The same, of an atomic that takes a lock which is never held for long.
  silent,     // Ordered too, but it becomes no instruction: a fence that the core does not need.
};

// An op that is no instruction of its own, and has no opcode. Nothing moves past those after
// `part`.
enum class Step : uint8_t {
  none,
  pack,     // Makes a tuple of its two sources, which have `offset` words each.
  part,     // Takes word number `offset` of a tuple.
  pass,     // Puts its source in register number `offset`, for a call or a return.
  receive,  // Takes its result from that register.
  call,     // Of subroutine number `offset`.
  yield,    // These two mark the way back of a waiting loop and its meeting place, which have one
  meet,     // `offset`. Both overwrite register 0.
  gather,   // All lanes of the warp that will come here must have come.
};

struct Op {
  Opcode opcode = Opcode::illegal;
  Value result = none;
  std::array<Operand, 3> sources{};
  uint32_t offset = 0;
  Segment segment = Segment::global;
  Access access = Access::plain;
  bool ftz = false;
  Step step = Step::none;
  uint8_t alignment = 1;  // What is known of an address, in bytes.
  // As in an AccessNote. Before note_accesses, an op that makes a pointer has its object too.
  uint16_t object = no_object;
  AccessRole role = AccessRole::plain;
  const hsail::Position* position = nullptr;

  [[nodiscard]] const InstructionRow& row() const {
    if (step == Step::none) return row_of(opcode);
    return row_of(step == Step::receive || step <= Step::part ? Opcode::mov_b32 : Opcode::br);
  }
  [[nodiscard]] bool is_copy() const { return opcode == Opcode::mov_b32 && sources[0].is_value(); }
  [[nodiscard]] bool is_fixed() const { return step > Step::part; }
  // Whether the result depends on the sources alone: not on memory, time or other lanes.
  [[nodiscard]] bool is_pure() const;
  // Whether it must stay even if nothing reads its result.
  [[nodiscard]] bool has_effect() const;
};

// In SSA form a tuple is one value, which only a pack, a part or an instruction on tuples touches.
// After it, its words are values with consecutive numbers, of which an op names the first.
template <typename Visit>
void for_each_read(const Op& op, Visit visit) {
  for (size_t index = 0; index < op.sources.size(); ++index) {
    if (!op.sources[index].is_value()) continue;
    const uint32_t words = op.row().words_of(index);
    for (uint32_t word = 0; word < words; ++word) visit(op.sources[index].value() + word);
  }
}

template <typename Visit>
void for_each_written(const Op& op, Visit visit) {
  const uint32_t words = op.result == none ? 0 : op.row().words;
  for (uint32_t word = 0; word < words; ++word) visit(op.result + word);
}

// In SSA form an edge passes arguments to its target's parameters, which take the place of phis.
struct Edge {
  BlockId target = none;
  std::vector<Operand> arguments{};
};

struct Block {
  std::vector<Value> parameters;
  std::vector<Op> ops;
  // With no edge the work-item ends. With two, it takes the first if `condition` is not 0.
  std::vector<Edge> edges;
  Operand condition;
  const hsail::Position* position = nullptr;  // Of the branch or return.

  // Set by analyse_flow.
  std::vector<BlockId> predecessors;
  BlockId dominator = none;
  uint32_t first_dominated =
      0;  // The block's subtree, as a range in the dominator tree's preorder.
  uint32_t end_dominated = 0;
  uint32_t loop_depth = 0;

  [[nodiscard]] bool dominates(const Block& other) const {
    return first_dominated <= other.first_dominated && other.first_dominated < end_dominated;
  }
  // A guess at how often it runs.
  [[nodiscard]] float frequency() const;
};

struct Function {
  std::string description;      // "file:line: kernel NAME", which opens messages.
  std::vector<Block> blocks{};  // The first is the entry, and no edge leads to it.
  uint32_t values = preload_count;
  bool is_optimised = true;    // If not, its branches stay, and its ops keep their order.
  uint32_t private_bytes = 0;  // Where its spills start.
  uint32_t registers = 0;      // Once they are allocated: with those of its subroutines.

  bool is_ssa = true;  // Or has yet to be.

  // The number of a tuple is a multiple of its length, as that of its register will be.
  Value new_value(uint32_t words = 1) {
    values = round_up(values, words) + words;
    return values - words;
  }
};

// Calls `visit` on each operand that a block reads after its last op.
template <typename BlockType, typename Visit>
void for_each_exit_operand(BlockType& block, Visit visit) {
  if (block.edges.size() == 2) visit(block.condition);
  for (auto& edge : block.edges) {
    for (auto& argument : edge.arguments) visit(argument);
  }
}

template <typename Visit>
void for_each_operand(Function& function, Visit visit) {
  for (Block& block : function.blocks) {
    for (Op& op : block.ops) {
      for (Operand& source : op.sources) visit(source);
    }
    for_each_exit_operand(block, visit);
  }
}

// Calls `visit` on each argument that the block's parameter number `index` can receive.
template <typename Visit>
void for_each_argument(const Function& function, BlockId block, size_t index, Visit visit) {
  for (const BlockId predecessor : function.blocks[block].predecessors) {
    for (const Edge& edge : function.blocks[predecessor].edges) {
      if (edge.target == block) visit(edge.arguments[index]);
    }
  }
}

// For each value, a parameter that it is passed to, or `none`. The two can share a register if the
// parameter's old value is not needed once the new one exists.
std::vector<Value> parameters_fed(const Function& function);

// Gives each value its new name, and removes the copies that then do nothing.
void rename_values(Function& function, const std::vector<Value>& names);

Op make_copy(Value result, Operand source, const hsail::Position* position);

}  // namespace heddle::finalizer
