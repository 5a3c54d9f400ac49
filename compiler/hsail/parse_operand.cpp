// Instructions and their operands.
#include <fmt/format.h>

#include <charconv>

#include "compiler/hsail/mnemonic.h"
#include "compiler/hsail/parser.h"

namespace heddle::hsail {

using Kind = Operand::Kind;

Instruction Parser::parse_instruction() {
  if (lexer_.peek().kind != Token::Kind::word) lexer_.expected("an instruction");
  Instruction instruction = decode_mnemonic(lexer_.peek().text, module_, position());
  lexer_.take();
  const std::string letters = operand_letters(instruction);
  instruction.operands.reserve(letters.size());
  for (const char letter : letters) {
    const bool follows_comma =
        !instruction.operands.empty() && letter != 'A' && letter != 'F' && letter != 'L';
    if (follows_comma && !lexer_.accept(",")) {
      lexer_.expected(fmt::format("{} operands for {}", letters.size(), instruction.mnemonic));
    }
    instruction.operands.push_back(parse_operand(instruction, letter));
  }
  check_call(instruction);
  lexer_.expect(";");
  return instruction;
}

Operand Parser::parse_operand(const Instruction& instruction, char letter) {
  switch (letter) {
    case 'a':
      return parse_address(instruction.segment);
    case 'l':
      return {.kind = Kind::label, .index = label_index(lexer_.take_name('@'))};
    case 'L':
      return parse_list(instruction, 'l', "[]");
    case 'f':
      return parse_callee();
    case 'F':
      return parse_list(instruction, 'f', "[]");
    case 'A':
      return parse_list(instruction, 'A', "()");
    case 'n': {
      const uint64_t dimension = lexer_.take_constant(Type::u32);
      if (dimension > 2) lexer_.error("the dimension must be 0, 1 or 2");
      return {.bits = dimension};
    }
    default:
      break;
  }
  const bool is_destination = letter == 'D' || letter == 'V';
  const bool is_list = instruction.vector > 1 && (letter == 'V' || letter == 'v' || letter == 'w');
  if (!is_list) return parse_value(operand_type(instruction, letter), is_destination);
  const char source_letter = letter == 'v' ? 't' : 's';
  Operand list = parse_list(instruction, is_destination ? 'D' : source_letter, "()");
  if (list.items.size() != instruction.vector) {
    lexer_.error(fmt::format("{} needs a list of {}", instruction.mnemonic, instruction.vector));
  }
  return list;
}

Operand Parser::parse_list(const Instruction& instruction, char letter, std::string_view brackets) {
  Operand list{.kind = Kind::list};
  lexer_.expect(brackets.substr(0, 1));
  if (letter == 'A' && lexer_.accept(")")) return list;
  do {
    list.items.push_back(letter == 'A' ? parse_argument() : parse_operand(instruction, letter));
  } while (lexer_.accept(","));
  lexer_.expect(brackets.substr(1));
  return list;
}

Operand Parser::parse_value(Type type, bool is_destination) {
  if (is_destination || lexer_.at_name('$')) {
    const char kind = register_kind_of(type);
    if (!lexer_.at_name('$') || lexer_.peek().text[1] != kind) {
      lexer_.expected(fmt::format("a ${} register for a {} operand", kind, name_of(type)));
    }
    return {.kind = Kind::reg, .reg = parse_register()};
  }
  if (type < Type::f16 && type != Type::b128 && lexer_.accept("WAVESIZE")) {
    return type == Type::b1 ? Operand{.bits = 1} : Operand{.kind = Kind::wavesize};
  }
  return {.bits = lexer_.take_constant(type)};
}

Register Parser::parse_register() {
  const std::string_view text = lexer_.peek().text;
  Register reg{.kind = text[1]};
  const char* const end = text.data() + text.size();
  const auto [stop, problem] = std::from_chars(text.data() + 2, end, reg.number);
  if (problem != std::errc() || stop != end) lexer_.expected("a register such as $s0");
  lexer_.take();
  return reg;
}

// [symbol], [register + offset] or [symbol][register + offset], where either term may be absent.
Operand Parser::parse_address(Segment segment) {
  Operand address{.kind = Kind::address};
  lexer_.expect("[");
  if (lexer_.at_name('&') || lexer_.at_name('%')) {
    address.index = take_variable();
    const Variable& variable = module_.variables[address.index];
    if (variable.segment != segment) {
      lexer_.error(fmt::format("{0} is a {1} variable, so the instruction needs _{1}",
                               variable.name, name_of(variable.segment)));
    }
    lexer_.expect("]");
    if (!lexer_.accept("[")) return address;
  } else if (segment >= Segment::spill) {
    lexer_.expected(fmt::format("the name of a {} variable", name_of(segment)));
  }
  if (lexer_.at_name('$')) {
    const bool wide = module_.large && segment <= Segment::kernarg;
    address.reg = parse_value(wide ? Type::u64 : Type::u32, false).reg;
    if (lexer_.accept("+")) {
      address.bits = lexer_.take_constant(Type::u64);
    } else if (lexer_.accept("-")) {
      address.bits = -lexer_.take_constant(Type::u64);
    }
  } else {
    address.bits = lexer_.take_constant(Type::u64);
  }
  lexer_.expect("]");
  return address;
}

Operand Parser::parse_argument() {
  if (!argument_scope_.contains(lexer_.peek().text)) {
    lexer_.expected("an arg variable declared between the braces around this call");
  }
  return {.kind = Kind::argument, .index = take_variable()};
}

Operand Parser::parse_callee() {
  const auto entry = functions_.find(lexer_.peek().text);
  if (entry == functions_.end() || module_.functions[entry->second].is_kernel) {
    lexer_.expected("a function that is declared above");
  }
  lexer_.take();
  return {.kind = Kind::function, .index = entry->second};
}

void Parser::check_call(const Instruction& call) const {
  for (const Operand& callee : callees_of(call)) {
    check_arguments(call.operands[1], module_.functions[callee.index].outputs);
    check_arguments(call.operands[2], module_.functions[callee.index].inputs);
  }
}

void Parser::check_arguments(const Operand& actuals, const std::vector<uint32_t>& formals) const {
  if (actuals.items.size() != formals.size()) {
    lexer_.error(fmt::format("the call lists {} arguments where the function has {}",
                             actuals.items.size(), formals.size()));
  }
  for (size_t index = 0; index < formals.size(); ++index) {
    const Variable& actual = module_.variables[actuals.items[index].index];
    const Variable& formal = module_.variables[formals[index]];
    if (formal.count != 0 && actual.bytes() != formal.bytes()) {
      lexer_.error(fmt::format("{} has {} bytes, but the function's {} has {}", actual.name,
                               actual.bytes(), formal.name, formal.bytes()));
    }
  }
}

}  // namespace heddle::hsail
