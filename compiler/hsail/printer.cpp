// Prints a module as text that HSAILasm accepts.
#include <fmt/format.h>

#include <tuple>

#include "compiler/hsail/module.h"

namespace heddle::hsail {
namespace {

std::string string_literal(std::string_view content) {
  std::string text = "\"";
  for (const char c : content) {
    const bool plain = c >= ' ' && c <= '~' && c != '"' && c != '\\';
    text += plain ? std::string(1, c) : fmt::format("\\{:03o}", static_cast<uint8_t>(c));
  }
  return text + '"';
}

std::string constant_text(uint64_t bits, Type type) {
  if (type == Type::f16) return fmt::format("0H{:04x}", bits);
  if (type == Type::f32) return fmt::format("0F{:08x}", bits);
  if (type == Type::f64) return fmt::format("0D{:016x}", bits);
  if (type == Type::u32x2) return fmt::format("u32x2({}, {})", bits >> 32, bits & UINT32_MAX);
  if (!is_signed(type)) return std::to_string(bits);
  const uint32_t unused = 64 - bits_of(type);
  return std::to_string(static_cast<int64_t>(bits << unused) >> unused);
}

std::string register_text(Register reg) { return fmt::format("${}{}", reg.kind, reg.number); }

// The parts that `text_of` makes of `items`, with commas between them.
template <typename Items, typename TextOf>
std::string joined(const Items& items, TextOf text_of) {
  std::string text;
  for (const auto& item : items) text += (text.empty() ? "" : ", ") + text_of(item);
  return text;
}

std::string initializer_text(const Variable& variable) {
  // Arrays of bits have no constants of their own type.
  const bool as_bytes = is_untyped(variable.type) && (variable.is_array || variable.bytes() > 8);
  const Type type = as_bytes ? Type::u8 : variable.type;
  std::string values;
  for (size_t start = 0; start < variable.initializer.size(); start += bytes_of(type)) {
    uint64_t bits = 0;
    for (size_t byte = 0; byte < bytes_of(type); ++byte) {
      bits |= uint64_t{variable.initializer[start + byte]} << (8 * byte);
    }
    values += (start == 0 ? "" : ", ") + constant_text(bits, type);
  }
  if (as_bytes) return fmt::format("{{u8[]({})}}", values);
  return variable.is_array ? fmt::format("{}[]({})", name_of(type), values) : values;
}

std::string variable_text(const Variable& variable) {
  std::string text = variable.agent_allocation ? "alloc(agent) " : "";
  if (variable.alignment > bytes_of(variable.type)) {
    text += fmt::format("align({}) ", variable.alignment);
  }
  text += fmt::format("{}{}_{} {}", variable.constant ? "const " : "", name_of(variable.segment),
                      name_of(variable.type), variable.name);
  if (variable.is_array) text += variable.count == 0 ? "[]" : fmt::format("[{}]", variable.count);
  return text;
}

std::string linkage_text(bool is_decl, bool program_linkage) {
  return fmt::format("{}{}", is_decl ? "decl " : "", program_linkage ? "prog " : "");
}

class Printer {
 public:
  explicit Printer(const Module& module) : module_(module) {}

  std::string print() {
    line(fmt::format("module {}:1:{}:{}:{}:$default;", module_.name, module_.minor_version,
                     module_.full_profile ? "$full" : "$base",
                     module_.large ? "$large" : "$small"));
    print(module_.statements);
    return text_;
  }

 private:
  void line(std::string_view content) {
    text_.append(2 * depth_, ' ').append(content).push_back('\n');
  }

  void print(const std::vector<Statement>& statements) {
    for (const Statement& statement : statements) {
      print_loc(statement.position);
      std::visit([this](const auto& content) { print(content); }, statement.content);
    }
  }

  void print_loc(const Position& at) {
    if (at.line == 0 ||
        std::tie(at.file, at.line, at.column) == std::tie(loc_.file, loc_.line, loc_.column)) {
      return;
    }
    loc_ = at;
    line(fmt::format("loc {} {} {};", at.line, at.column, string_literal(module_.files[at.file])));
  }

  void print(const Directive& directive) {
    const std::string arguments = joined(directive.arguments, [](const auto& argument) {
      return argument.is_string ? string_literal(argument.text) : argument.text;
    });
    line(fmt::format("{}{}{};", directive.name, arguments.empty() ? "" : " ", arguments));
  }

  void print(const Label& label) { text_ += function_->labels[label.index] + ":\n"; }

  void print(ArgumentBlock brace) {
    if (brace == ArgumentBlock::close) --depth_;
    line(brace == ArgumentBlock::open ? "{" : "}");
    if (brace == ArgumentBlock::open) ++depth_;
  }

  void print(const VariableStatement& statement) {
    const Variable& variable = module_.variables[statement.index];
    const bool initialised = !statement.is_decl && !variable.initializer.empty();
    line(fmt::format("{}{}{};", linkage_text(statement.is_decl, variable.program_linkage),
                     variable_text(variable),
                     initialised ? " = " + initializer_text(variable) : ""));
  }

  void print(const FunctionStatement& statement) {
    const Function& function = module_.functions[statement.index];
    const auto formals = [&](const std::vector<uint32_t>& indexes) {
      const auto text_of = [&](uint32_t index) { return variable_text(module_.variables[index]); };
      return fmt::format("({})", joined(indexes, text_of));
    };
    line("");
    line(fmt::format("{}{} {}{}{}{}", linkage_text(statement.is_decl, function.program_linkage),
                     function.is_kernel ? "kernel" : "function", function.name,
                     function.is_kernel ? "" : formals(function.outputs), formals(function.inputs),
                     statement.is_decl ? ";" : " {"));
    if (!statement.is_decl) {
      function_ = &function;
      ++depth_;
      print(function.body);
      --depth_;
      line("};");
    }
    loc_ = {};
  }

  void print(const Instruction& instruction) {
    std::string text = instruction.mnemonic;
    const std::string letters = operand_letters(instruction);
    for (size_t index = 0; index < letters.size(); ++index) {
      const char letter = letters[index];
      text += index == 0 || letter == 'A' || letter == 'F' || letter == 'L' ? " " : ", ";
      text += operand_text(instruction.operands[index], letter, operand_type(instruction, letter));
    }
    line(text + ';');
  }

  [[nodiscard]] std::string operand_text(const Operand& operand, char letter, Type type) const {
    switch (operand.kind) {
      case Operand::Kind::reg:
        return register_text(operand.reg);
      case Operand::Kind::constant:
        return constant_text(operand.bits, type);
      case Operand::Kind::wavesize:
        return "WAVESIZE";
      case Operand::Kind::address:
        return address_text(operand);
      case Operand::Kind::label:
        return function_->labels[operand.index];
      case Operand::Kind::function:
        return module_.functions[operand.index].name;
      case Operand::Kind::argument:
        return module_.variables[operand.index].name;
      case Operand::Kind::list:
        break;
    }
    const std::string items = joined(
        operand.items, [&](const Operand& item) { return operand_text(item, letter, type); });
    return letter == 'L' || letter == 'F' ? '[' + items + ']' : '(' + items + ')';
  }

  [[nodiscard]] std::string address_text(const Operand& address) const {
    const auto offset = static_cast<int64_t>(address.bits);
    std::string text;
    if (address.index != no_variable) text = '[' + module_.variables[address.index].name + ']';
    if (address.reg.kind != 0) {
      text += fmt::format("[{}{}]", register_text(address.reg),
                          offset == 0 ? "" : fmt::format("{:+}", offset));
    } else if (offset != 0 || text.empty()) {
      text += fmt::format("[{}]", offset);
    }
    return text;
  }

  const Module& module_;
  const Function* function_ = nullptr;
  Position loc_;
  size_t depth_ = 0;
  std::string text_;
};

}  // namespace

std::string print(const Module& module) { return Printer(module).print(); }

}  // namespace heddle::hsail
