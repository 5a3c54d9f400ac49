#include "compiler/finalizer/subroutines.h"

#include <algorithm>

#include "compiler/finalizer/passes.h"
#include "support/bits.h"

namespace heddle::finalizer {
namespace {

// With the call's number and one register for the search, these fit the smallest budget.
constexpr uint32_t words_in_registers = 6;

uint32_t address_of(uint32_t memory, uint32_t word) {
  return memory + 4 * (word - words_in_registers);
}

Op receiving(uint32_t word, uint32_t memory) {
  if (word < words_in_registers) return {.offset = word + 1, .step = Step::receive};
  return {.opcode = Opcode::ld_u32,
          .sources = {0},
          .offset = address_of(memory, word),
          .segment = Segment::private_};
}

// The stores come first, while they may still use any register.
void pass(Builder& b, const Words& words, uint32_t memory) {
  for (uint32_t word = words_in_registers; word < words.size(); ++word) {
    b.emit({.opcode = Opcode::st_u32,
            .sources = {0, words[word]},
            .offset = address_of(memory, word),
            .segment = Segment::private_});
  }
  for (uint32_t word = 0; word < words.size() && word < words_in_registers; ++word) {
    b.emit({.sources = {words[word]}, .offset = word + 1, .step = Step::pass});
  }
}

}  // namespace

Words Subroutines::call(Builder& b, const std::string& name, const Words& arguments,
                        const Build& build) {
  if (!signatures_.contains(name)) signatures_.emplace(name, define(arguments.size(), build));
  const Signature& signature = signatures_.at(name);
  Words inputs;
  for (const uint32_t input : signature.inputs) {
    const auto preload = static_cast<Value>(input - arguments.size());
    inputs.push_back(input < arguments.size() ? arguments[input] : Operand::of(preload));
  }
  pass(b, inputs, signature.input_memory);
  b.emit({.offset = signature.place, .step = Step::call});
  Words results;
  for (uint32_t word = 0; word < signature.results; ++word) {
    results.push_back(b.emit(receiving(word, signature.result_memory)));
  }
  return results;
}

uint32_t Subroutines::reserve(size_t words) {
  if (words <= words_in_registers) return 0;
  const uint32_t address = round_up(private_bytes_, 4U);
  private_bytes_ = address_of(address, static_cast<uint32_t>(words));
  return address;
}

Subroutines::Signature Subroutines::define(size_t arguments, const Build& build) {
  Function function{.description = description_};
  Builder b(function);
  b.set_origin(position_);
  b.enter(b.new_block());
  // Until it is known which inputs are read, they have their own numbers in place of registers.
  const Operand call_number = b.emit({.offset = none, .step = Step::receive});
  Words given;
  for (uint32_t i = 0; i < arguments; ++i)
    given.push_back(b.emit({.offset = i, .step = Step::receive}));
  const Words results = build(b, given);
  Signature signature{.results = results.size(), .result_memory = reserve(results.size())};
  pass(b, results, signature.result_memory);
  b.emit({.sources = {call_number}, .offset = 0, .step = Step::pass});
  b.end_work_item();
  enter_ssa(function);
  note_accesses(function);
  optimise(function);

  std::vector<Op>& ops = function.blocks[0].ops;
  std::vector<Op> inputs;
  const auto is_input = [](const Op& op) { return op.step == Step::receive; };
  const auto body = std::ranges::find_if_not(ops, is_input);
  inputs.assign(ops.begin(), body);
  ops.erase(ops.begin(), body);
  std::array<Operand, preload_count> copies;
  for_each_operand(function, [&](Operand& operand) {
    if (!operand.is_value() || operand.value() >= preload_count) return;
    Operand& copy = copies[operand.value()];
    if (!copy.exists()) {
      copy = Operand::of(function.new_value());
      inputs.push_back(
          {.result = copy.value(), .offset = static_cast<uint32_t>(arguments) + operand.value()});
    }
    operand = copy;
  });
  signature.input_memory = reserve(inputs.size());
  for (Op& input : inputs) {
    Op placed{.offset = 0, .step = Step::receive};
    if (input.offset != none) {
      placed = receiving(static_cast<uint32_t>(signature.inputs.size()), signature.input_memory);
      signature.inputs.push_back(input.offset);
    }
    placed.result = input.result;
    placed.position = position_;
    input = placed;
  }
  ops.insert(ops.begin(), inputs.begin(), inputs.end());
  signature.place = static_cast<uint32_t>(functions_.size());
  functions_.push_back(std::move(function));
  return signature;
}

}  // namespace heddle::finalizer
