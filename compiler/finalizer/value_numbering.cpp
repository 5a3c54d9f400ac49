// One walk over the blocks, dominators first, that simplifies each op and reuses equal ones.
#include <map>
#include <unordered_map>
#include <utility>

#include "compiler/finalizer/algebra.h"
#include "compiler/finalizer/passes.h"

namespace heddle::finalizer {
namespace {

// All that a pure op's result depends on.
struct Expression {
  Opcode opcode;
  Segment segment;
  bool ftz;
  uint32_t offset;
  std::array<Operand, 3> sources;

  bool operator==(const Expression&) const = default;
};

struct ExpressionHash {
  size_t operator()(const Expression& expression) const {
    size_t hash = static_cast<size_t>(expression.opcode) + (size_t{expression.offset} << 8);
    for (const Operand source : expression.sources) {
      hash = (hash + source.constant()) * 0x9E3779B97F4A7C15 + (source.is_value() ? 1 : 0);
    }
    return hash;
  }
};

class ValueNumbering {
 public:
  explicit ValueNumbering(Function& function)
      : function_(function), algebra_(function.values), replacements_(function.values) {}

  bool run() {
    for (BlockId id = 0; id < function_.blocks.size(); ++id) {
      Block& block = function_.blocks[id];
      visit_parameters(id);
      for (const Op& op : std::exchange(block.ops, {})) visit(op, block);
      for_each_exit_operand(block, [&](Operand& operand) { operand = resolve(operand); });
      if (block.edges.size() == 2 && algebra_.simplify_condition(block.condition)) {
        std::swap(block.edges[0], block.edges[1]);
      }
    }
    return changed_;
  }

 private:
  [[nodiscard]] Operand resolve(Operand operand) const {
    const bool replaced = operand.is_value() && replacements_[operand.value()].exists();
    return replaced ? replacements_[operand.value()] : operand;
  }

  void replace(Value value, Operand replacement) {
    replacements_[value] = replacement;
    changed_ = true;
  }

  // A parameter that only ever receives one thing, or itself, is that thing. Two that always
  // receive the same are one.
  void visit_parameters(BlockId id) {
    std::map<std::vector<Operand>, Value> by_arguments;
    const std::vector<Value>& parameters = function_.blocks[id].parameters;
    for (size_t index = 0; index < parameters.size(); ++index) {
      const Value parameter = parameters[index];
      std::vector<Operand> arguments;
      Operand only;
      bool varies = false;
      uint32_t ones = 0;
      for_each_argument(function_, id, index, [&](Operand argument) {
        arguments.push_back(resolve(argument));
        if (argument == Operand::of(parameter)) return;
        varies = varies || (only.exists() && only != arguments.back());
        only = arguments.back();
        ones |= algebra_.ones(only);
      });
      algebra_.record_parameter(parameter, ones);
      if (!varies) {
        replace(parameter, only);
      } else if (const auto [twin, is_new] = by_arguments.emplace(arguments, parameter); !is_new) {
        replace(parameter, Operand::of(twin->second));
      }
    }
  }

  void visit(Op op, Block& block) {
    for (Operand& source : op.sources) source = resolve(source);
    if (op.is_pure()) {
      algebra_.simplify(op);
      if (op.opcode == Opcode::mov_b32) return replace(op.result, op.sources[0]);
      auto& [value, home] = known_[{op.opcode, op.segment, op.ftz, op.offset, op.sources}];
      // A tuple that outlived its block could not share the registers of its words.
      const bool reaches =
          op.step == Step::pack ? home == &block : home != nullptr && home->dominates(block);
      if (reaches) return replace(op.result, Operand::of(value));
      value = op.result;
      home = &block;
    }
    if (op.result != none) algebra_.record(op);
    block.ops.push_back(op);
  }

  Function& function_;
  Algebra algebra_;
  std::vector<Operand> replacements_;
  std::unordered_map<Expression, std::pair<Value, const Block*>, ExpressionHash> known_;
  bool changed_ = false;
};

}  // namespace

bool number_values(Function& function) { return ValueNumbering(function).run(); }

void optimise(Function& function) {
  // A round takes linear time, and undoes about one level of nested branches.
  constexpr int most_rounds = 6;
  for (int round = 0; round < most_rounds; ++round) {
    const bool values_changed = number_values(function);
    remove_dead_code(function);
    if (!simplify_branches(function) && !values_changed) break;
  }
}

}  // namespace heddle::finalizer
