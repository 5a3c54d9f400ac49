#include "compiler/finalizer/lower.h"

#include <algorithm>
#include <span>
#include <unordered_map>

#include "compiler/finalizer/expand.h"
#include "compiler/finalizer/memory.h"
#include "compiler/finalizer/signature.h"
#include "isa/plugin_instructions.h"
#include "support/error.h"

namespace heddle::finalizer {
namespace {

using hsail::Operation;
using Kind = hsail::Operand::Kind;

size_t words_in(hsail::Register reg) {
  if (reg.kind == 'q') return 4;
  return reg.kind == 'd' ? 2 : 1;
}

class Lowering {
 public:
  Lowering(const hsail::Module& module, const MemoryUse& use, const Target& target)
      : module_(module),
        b_(result_.function),
        storage_(module, use, b_, result_.kernel),
        memory_(b_, storage_, use),
        launch_{.lanes = static_cast<uint32_t>(target.lanes)} {}

  LoweredKernel lower_kernel(const hsail::Function& source) {
    result_.kernel.name = source.name.substr(1);
    result_.function.description =
        fmt::format("{}: kernel {}", module_.location(source.position), result_.kernel.name);
    read_signature(module_, source, storage_, launch_.lanes, result_.kernel);
    launch_.group_size = result_.kernel.required_group_size;
    b_.set_origin(&source.position);
    b_.enter(b_.new_block());
    lower_body(source, none);
    result_.function.private_bytes = round_up(result_.kernel.descriptor.private_bytes, 4U);
    return std::move(result_);
  }

 private:
  // One inlined copy of a function.
  struct Frame {
    const hsail::Function* source;
    BlockId after_return;  // `none` for the kernel.
    std::vector<BlockId> labels{};
    std::unordered_map<uint64_t, Words> registers{};
  };

  void lower_body(const hsail::Function& source, BlockId after_return) {
    frames_.push_back({&source, after_return, std::vector<BlockId>(source.labels.size())});
    std::ranges::generate(frames_.back().labels, [&] { return b_.new_block(); });
    for (const hsail::Statement& statement : source.body) {
      if (++statements_ + b_.size() > max_lowered_size) {
        fail(Status::bad_input, "{} expands, with its calls inlined, past the limit of {} steps",
             result_.function.description, max_lowered_size);
      }
      if (const auto* label = std::get_if<hsail::Label>(&statement.content)) {
        b_.jump(frames_.back().labels[label->index]);
        b_.enter(frames_.back().labels[label->index]);
      } else if (const auto* declared = std::get_if<hsail::VariableStatement>(&statement.content)) {
        storage_.declare(declared->index);
      } else if (const auto* instruction = std::get_if<hsail::Instruction>(&statement.content)) {
        b_.set_origin(&statement.position, instruction->ftz);
        lower(*instruction, statement.position);
      }
    }
    leave_function();
    frames_.pop_back();
  }

  void leave_function() {
    if (frames_.back().after_return == none) {
      b_.end_work_item();
    } else {
      b_.jump(frames_.back().after_return);
    }
  }

  void lower(const hsail::Instruction& instruction, const hsail::Position& position) {
    if (instruction.operation >= Operation::br && instruction.operation <= Operation::ret) {
      const BlockId next = b_.new_block();
      lower_control(instruction, position, next);
      b_.enter(next);
      return;
    }
    const std::string letters = operand_letters(instruction);
    const bool has_destination = letters.starts_with('D') || letters.starts_with('V');
    Sources sources;
    for (size_t index = has_destination ? 1 : 0; index < letters.size(); ++index) {
      sources.push_back(
          read(instruction.operands[index], operand_type(instruction, letters[index])));
    }
    const Words result = instruction.operation == Operation::heddle
                             ? expand_plugin(instruction.mnemonic, sources, position)
                             : expand(instruction, sources);
    if (has_destination) write(instruction.operands[0], result);
  }

  Words expand_plugin(const std::string& mnemonic, const Sources& sources,
                      const hsail::Position& position) {
    for (const PluginInstruction& added : plugin_instructions()) {
      if (mnemonic != "heddle_" + added.name + "_b32") continue;
      Op op{.opcode = added.row.opcode};
      for (size_t i = 0; i + 1 < added.types.size(); ++i) op.sources.at(i) = sources[i][0];
      return {b_.emit(op)};
    }
    module_.fail_at(
        position,
        fmt::format("{:.80} needs the plugin that declares it; name that with --plugin", mnemonic));
  }

  // operations.h lists the operations in the groups that are told apart here.
  Words expand(const hsail::Instruction& instruction, const Sources& sources) {
    switch (instruction.operation) {
      case Operation::mov:
      case Operation::combine:
      case Operation::expand:
        return sources[0];
      case Operation::cmp:
        return expand_comparison(b_, instruction, sources);
      case Operation::cvt:
        return expand_conversion(b_, instruction, sources[0]);
      case Operation::class_:
        return expand_class(b_, sources);
      case Operation::barrier:
        return {b_.emit({.opcode = Opcode::barrier, .access = Access::ordered})};
      case Operation::wavebarrier:
        return {b_.emit({.opcode = Opcode::memfence_screl, .access = Access::silent})};
      case Operation::nop:
        return {};
      default:
        break;
    }
    if (instruction.operation >= Operation::workitemabsid) {
      return expand_query(b_, instruction, sources, launch_);
    }
    if (instruction.operation >= Operation::ld) return memory_.expand(instruction, sources);
    if (instruction.type == hsail::Type::f32) return expand_float(b_, instruction, sources);
    return expand_integer(b_, instruction, sources);
  }

  void lower_control(const hsail::Instruction& instruction, const hsail::Position& position,
                     BlockId next) {
    const std::vector<hsail::Operand>& operands = instruction.operands;
    const auto block_of = [&](const hsail::Operand& label) {
      return frames_.back().labels[label.index];
    };
    const auto selector = [&] { return read(operands[0], instruction.type)[0]; };
    const auto jump_to = [&](const hsail::Operand& label) { b_.jump(block_of(label)); };
    const auto call = [&](const hsail::Operand& callee) {
      inline_call(instruction, position, module_.functions[callee.index], next);
    };
    switch (instruction.operation) {
      case Operation::br:
        return jump_to(operands[0]);
      case Operation::cbr:
        return b_.branch(selector(), block_of(operands[1]), next);
      case Operation::sbr:
        return dispatch(selector(), operands[1].items, 0, jump_to);
      case Operation::call:
        return call(operands[0]);
      case Operation::scall:
        return dispatch(selector(), operands[3].items, 0, call);
      default:
        return leave_function();
    }
  }

  // A binary search for `selector` among `choices`, the first of which has the number `first`.
  template <typename Take>
  void dispatch(Operand selector, std::span<const hsail::Operand> choices, uint32_t first,
                const Take& take) {
    const auto same_as_first = [&](const auto& other) { return other.index == choices[0].index; };
    if (std::ranges::all_of(choices, same_as_first)) return take(choices[0]);
    const auto half = static_cast<uint32_t>(choices.size() / 2);
    const BlockId lower = b_.new_block();
    const BlockId upper = b_.new_block();
    b_.branch(b_.emit(Opcode::cmp_lt_u32, selector, first + half), lower, upper);
    b_.enter(lower);
    dispatch(selector, choices.first(half), first, take);
    b_.enter(upper);
    dispatch(selector, choices.subspan(half), first + half, take);
  }

  void inline_call(const hsail::Instruction& call, const hsail::Position& position,
                   const hsail::Function& callee, BlockId after_return) {
    if (!callee.defined) {
      module_.fail_at(position,
                      fmt::format("{} is called, but this module does not define it", callee.name));
    }
    if (std::ranges::find(frames_, &callee, &Frame::source) != frames_.end()) {
      module_.unsupported(position, fmt::format("recursion ({} calls itself)", callee.name));
    }
    if (frames_.size() > max_call_depth) {
      module_.fail_at(position, fmt::format("calls nest past the limit of {}", max_call_depth));
    }
    const auto bind = [&](const std::vector<uint32_t>& formals, const hsail::Operand& actuals) {
      for (size_t index = 0; index < formals.size(); ++index) {
        storage_.bind(formals[index], actuals.items[index].index);
      }
    };
    bind(callee.outputs, call.operands[1]);
    bind(callee.inputs, call.operands[2]);
    lower_body(callee, after_return);
    b_.set_origin(&position);
  }

  const Words& variables_of(hsail::Register reg) {
    Words& words = frames_.back().registers[uint64_t{reg.number} << 8 | uint8_t(reg.kind)];
    while (words.size() < words_in(reg)) words.push_back(b_.new_variable());
    return words;
  }

  // A list reads as its items' words in a row, and an address as its register.
  Words read(const hsail::Operand& operand, hsail::Type type) {
    Words words;
    if (operand.kind == Kind::list) {
      for (const hsail::Operand& item : operand.items) {
        std::ranges::copy(read(item, type), std::back_inserter(words));
      }
    } else if (operand.reg.kind != 0) {
      words = variables_of(operand.reg);
    } else if (operand.kind == Kind::address) {
      words = {0};
    } else {
      const uint64_t bits = operand.kind == Kind::wavesize ? launch_.lanes : operand.bits;
      words = {static_cast<uint32_t>(bits), static_cast<uint32_t>(bits >> 32)};
      words.resize(words_of(type), 0);
    }
    return words;
  }

  // Words beyond `result` become 0.
  void write(const hsail::Operand& destination, Words result) {
    Words variables = read(destination, hsail::Type::none);
    result.resize(variables.size(), 0);
    if (result.size() > 1) {
      // A later word of the result may be the variable that an earlier one overwrites.
      for (Operand& word : result) word = b_.emit(Opcode::mov_b32, word);
    }
    for (size_t word = 0; word < result.size(); ++word) b_.assign(variables[word], result[word]);
  }

  const hsail::Module& module_;
  LoweredKernel result_;
  Builder b_;
  Storage storage_;
  Memory memory_;
  Launch launch_;
  std::vector<Frame> frames_;
  size_t statements_ = 0;
};

}  // namespace

LoweredKernel lower(const hsail::Module& module, const MemoryUse& use,
                    const hsail::Function& source, const Target& target) {
  return Lowering(module, use, target).lower_kernel(source);
}

}  // namespace heddle::finalizer
