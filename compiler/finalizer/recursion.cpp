#include "compiler/finalizer/recursion.h"

#include <algorithm>

#include "compiler/finalizer/flow.h"
#include "support/bits.h"

namespace heddle::finalizer {

Recursion::Copy& Recursion::enter(const hsail::Function& source, const Words& arguments) {
  if (!top_.exists()) {
    top_ = b_.new_variable();
    stack_ = storage_.reserve_stack();
  }
  copies_.push_back({storage_.give_registers(source.inputs),
                     storage_.give_registers(source.outputs), b_.new_variable(),
                     b_.new_variable()});
  Copy& copy = copies_.back();
  b_.assign(copy.parameters, arguments);
  b_.assign(copy.caller, 0);
  copy.start = b_.new_block();
  b_.jump(copy.start);
  b_.enter(copy.start);
  b_.assign(copy.outer_top, top_);
  const Operand frame = b_.new_variable();
  const Storage::Frame layout = storage_.place_in_frame(source, frame);
  b_.assign(frame, ((Word(b_, top_) + (layout.alignment - 1)) & -layout.alignment).operand());
  if (layout.bytes != 0) grow(Word(b_, frame) + layout.bytes);
  return copy;
}

void Recursion::leave(Copy& copy) {
  const BlockId last = b_.new_block();
  b_.assign(top_, copy.outer_top);
  b_.emit(Opcode::mov_b32, copy.caller);  // Stands in for the tests that will read it.
  b_.jump(last);
  copy.end = last;
  const BlockId after = b_.new_block();
  b_.enter(last);
  b_.jump(after);
  b_.enter(after);
}

Words Recursion::call(Copy& copy, const Words& arguments) {
  Words results(copy.results.size());
  std::ranges::generate(results, [&] { return b_.new_variable(); });
  const Copy::Call call{b_.new_block(), b_.new_block(), arguments, results, b_.origin()};
  b_.jump(call.block);
  b_.enter(call.block);
  // These stand in for what the call reads and writes.
  for (const Operand argument : arguments) b_.emit(Opcode::mov_b32, argument);
  for (const Operand result : results) b_.assign(result, 0);
  b_.jump(call.after);
  b_.enter(call.after);
  copy.calls.push_back(call);
  return results;
}

void Recursion::grow(Word new_top) {
  b_.choose((stack_.end < new_top).operand(),
            [&] {
              b_.trap(stack_overflow_address);
              return Words{};
            },
            [] { return Words{}; });
  b_.assign(top_, new_top.operand());
}

// Gives the call its pushes and its jump, and the function's end a way back to it.
void Recursion::complete(const Copy& copy, size_t number, const std::vector<Value>& saved) {
  const Copy::Call& call = copy.calls[number];
  const auto bytes = static_cast<uint32_t>(4 * saved.size());
  b_.set_origin(call.position);
  function_.blocks[call.block].ops.clear();
  b_.enter(call.block);
  grow(Word(b_, top_) + bytes);
  for (uint32_t i = 0; i < saved.size(); ++i) {
    b_.emit({.opcode = Opcode::st_u32,
             .sources = {top_, Operand::of(saved[i])},
             .offset = 4 * i - bytes,
             .segment = Segment::private_});
  }
  b_.assign(copy.parameters, call.arguments);
  b_.assign(copy.caller, static_cast<uint32_t>(number + 1));
  b_.jump(copy.start);

  const BlockId back = b_.new_block();
  b_.enter(back);
  b_.assign(call.results, copy.results);
  b_.assign(top_, b_.emit(Opcode::sub_u32, top_, bytes));
  for (uint32_t i = 0; i < saved.size(); ++i) {
    b_.assign(Operand::of(saved[i]), b_.emit({.opcode = Opcode::ld_u32,
                                              .sources = {top_},
                                              .offset = 4 * i,
                                              .segment = Segment::private_}));
  }
  b_.jump(call.after);

  const BlockId test = b_.new_block();
  const BlockId otherwise = std::exchange(function_.blocks[copy.end].edges[0].target, test);
  b_.enter(test);
  b_.branch(b_.emit(Opcode::cmp_eq_b32, copy.caller, static_cast<uint32_t>(number + 1)), back,
            otherwise);
}

void Recursion::finish() {
  if (copies_.empty()) return;
  std::vector<Block>& blocks = function_.blocks;
  blocks[0].ops.insert(blocks[0].ops.begin(),
                       make_copy(top_.value(), stack_.start, blocks[0].position));
  for (BlockId id = 0; id < blocks.size(); ++id) {
    for (const Edge& edge : blocks[id].edges) blocks[edge.target].predecessors.push_back(id);
  }
  const Liveness live = analyse_liveness(function_);
  const std::vector<std::pair<Value, BlockId>> assigned = assignments(function_);
  for (const Copy& copy : copies_) {
    // A variable needs saving if the inner call may change it.
    const auto changes = [&](Value variable) {
      const auto first = std::ranges::lower_bound(assigned, std::pair(variable, copy.start));
      return (first != assigned.end() && *first <= std::pair(variable, copy.end)) ||
             variable == copy.caller.value() ||
             std::ranges::count(copy.parameters, Operand::of(variable)) != 0;
    };
    for (size_t number = 0; number < copy.calls.size(); ++number) {
      const Copy::Call& call = copy.calls[number];
      std::vector<Value> saved;
      for (const Value variable : live.in[call.after]) {
        const Operand operand = Operand::of(variable);
        if (operand != top_ && changes(variable) &&
            std::ranges::count(call.results, operand) == 0) {
          saved.push_back(variable);
        }
      }
      complete(copy, number, saved);
    }
  }
}

}  // namespace heddle::finalizer
