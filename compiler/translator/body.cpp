#include "compiler/translator/body.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "compiler/translator/registers.h"
#include "compiler/translator/signature.h"

namespace heddle::translator {
namespace {

std::string label(size_t block) { return fmt::format("@block{}", block); }

std::string literal(const Scalar& scalar) {
  if (scalar.is_float) return fmt::format("0F{:08x}", scalar.constant);
  const int64_t value = scalar.bits == 32 ? static_cast<int32_t>(scalar.constant)
                                          : static_cast<int64_t>(scalar.constant);
  constexpr int64_t readable = 65536;
  return value > -readable && value < readable ? fmt::format("{}", value)
                                               : fmt::format("{:#x}", scalar.constant);
}

// A condition that was given an $s register passes through a spare $c register.
std::string print_instruction(const Instruction& instruction, const std::vector<int>& bits,
                              const std::vector<std::string>& names) {
  std::string before;
  std::string text = "  " + instruction.mnemonic;
  std::string after;
  int spare = first_spare_condition;
  for (const Operand& operand : instruction.operands) {
    const bool first = &operand == instruction.operands.data();
    std::string name = operand.reg ? names[*operand.reg] : "";
    if (operand.reg && bits[*operand.reg] == 1 && name.starts_with("$s")) {
      const std::string home = std::exchange(name, fmt::format("$c{}", spare++));
      if (first && instruction.writes_first) {
        after = fmt::format("  cvt_u32_b1 {}, {};\n", home, name);
      } else {
        before += fmt::format("  cvt_b1_u32 {}, {};\n", name, home);
      }
    }
    text += (first ? " " : ", ") + operand.before + name + operand.after;
  }
  return before + text + ";\n" + after;
}

}  // namespace

Operand::Operand(const Scalar& scalar)
    : before(scalar.reg ? "" : literal(scalar)), reg(scalar.reg) {}

size_t Body::add_block() {
  const auto current = std::ranges::find(layout_.rbegin(), layout_.rend(), current_);
  layout_.insert(current.base(), blocks_.size());
  blocks_.emplace_back();
  return blocks_.size() - 1;
}

Scalar Body::add_register(const Scalar& shape) {
  register_bits_.push_back(shape.register_bits());
  return {.bits = shape.bits, .is_float = shape.is_float, .reg = register_bits_.size() - 1};
}

Scalar Body::compute(std::string mnemonic, const Scalar& shape, std::vector<Operand> sources) {
  const Scalar result = add_register(shape);
  assign(std::move(mnemonic), result, std::move(sources));
  return result;
}

void Body::assign(std::string mnemonic, const Operand& destination, std::vector<Operand> sources) {
  sources.insert(sources.begin(), destination);
  blocks_[current_].instructions.push_back(
      {std::move(mnemonic), std::move(sources), true, location_});
}

void Body::copy(const Scalar& destination, const Scalar& source) {
  assign(fmt::format("mov_b{}", destination.register_bits()), destination, {source});
}

void Body::perform(std::string mnemonic, std::vector<Operand> operands) {
  blocks_[current_].instructions.push_back(
      {std::move(mnemonic), std::move(operands), false, location_});
}

void Body::jump(size_t target) {
  perform("br", {Operand(label(target))});
  blocks_[current_].successors.push_back(target);
}

void Body::branch(const Scalar& condition, size_t taken, size_t otherwise) {
  perform("cbr_b1", {condition, Operand(label(taken))});
  blocks_[current_].successors.push_back(taken);
  jump(otherwise);
}

std::optional<std::string> Body::print() const {
  const auto names = name_registers(blocks_, layout_, register_bits_);
  if (!names) return std::nullopt;
  std::string text;
  Location shown;
  for (size_t place = 0; place < layout_.size(); ++place) {
    if (place != 0) text += label(layout_[place]) + ":\n";
    const std::string next = place + 1 < layout_.size() ? label(layout_[place + 1]) : "";
    for (const Instruction& instruction : blocks_[layout_[place]].instructions) {
      if (instruction.mnemonic == "br" && instruction.operands[0].before == next) continue;
      const Location& at = instruction.location;
      if (at.line != shown.line || at.file != shown.file) {
        text += fmt::format("  loc {} {} {};\n", at.line, std::max(at.column, 1U),
                            string_literal(at.file));
        shown = at;
      }
      text += print_instruction(instruction, register_bits_, *names);
    }
  }
  return text;
}

}  // namespace heddle::translator
