// Variables: their declarations, initialisers and scopes.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "compiler/hsail/mnemonic.h"
#include "compiler/hsail/parser.h"
#include "support/bits.h"

namespace heddle::hsail {
namespace {

std::optional<Segment> segment_prefix(std::string_view word) {
  return named<Segment>(segment_names, word.substr(0, word.find('_')));
}

void append(std::vector<uint8_t>& bytes, uint64_t bits, Type type) {
  for (uint32_t byte = 0; byte < bytes_of(type); ++byte) {
    bytes.push_back(static_cast<uint8_t>(bits >> (8 * byte)));
  }
}

}  // namespace

bool Parser::at_variable() const {
  return lexer_.at("alloc") || lexer_.at("align") || lexer_.at("const") || lexer_.at("fbarrier") ||
         segment_prefix(lexer_.peek().text).has_value();
}

uint32_t Parser::parse_variable(Names& scope, bool is_decl, bool program_linkage) {
  Variable variable;
  variable.position = position();
  variable.defined = !is_decl;
  variable.program_linkage = program_linkage;
  parse_variable_qualifiers(variable);
  parse_variable_type(variable);
  const std::string_view name = lexer_.take_name(&scope == &module_scope_ ? '&' : '%');
  variable.name = name;
  if (lexer_.accept("[")) {
    const uint64_t count = lexer_.at("]") ? 0 : lexer_.take_integer();
    if (count > max_variable_bytes / bytes_of(variable.type)) {
      module_.fail_at(variable.position, fmt::format("{} is larger than the limit of {} MiB", name,
                                                     max_variable_bytes >> 20));
    }
    variable.is_array = true;
    variable.count = static_cast<uint32_t>(count);
    lexer_.expect("]");
  }
  if (!is_decl && lexer_.accept("=")) parse_initializer(variable);
  if (variable.count == 0 && !is_decl && variable.segment != Segment::arg) {
    lexer_.error(fmt::format("{} needs a size", name));
  }
  return declare(scope, name, std::move(variable));
}

void Parser::parse_variable_qualifiers(Variable& variable) {
  if (lexer_.at("fbarrier")) module_.unsupported(variable.position, "fbarriers");
  while (true) {
    if (lexer_.accept("alloc")) {
      lexer_.expect("(");
      lexer_.expect("agent");
      lexer_.expect(")");
      variable.agent_allocation = true;
    } else if (lexer_.accept("align")) {
      variable.alignment = parse_alignment();
    } else if (lexer_.accept("const")) {
      variable.constant = true;
    } else {
      return;
    }
  }
}

void Parser::parse_variable_type(Variable& variable) {
  const std::string_view word = lexer_.peek().text;
  const std::string_view type_name = word.substr(word.find('_') + 1);
  const std::optional<Segment> segment = segment_prefix(word);
  const std::optional<Type> type = named<Type>(type_names, type_name);
  const std::string_view feature = unsupported_type_feature(type_name);
  if (!feature.empty() && (variable.defined || !type)) {
    module_.unsupported(variable.position, fmt::format("{} ({})", feature, word));
  }
  if (!segment || !type || *type == Type::b1)
    lexer_.expected("a segment and type, as in group_u32");
  lexer_.take();
  variable.segment = *segment;
  variable.type = *type;
  variable.alignment = std::max(variable.alignment, bytes_of(*type));
}

uint32_t Parser::parse_alignment() {
  lexer_.expect("(");
  const uint64_t alignment = lexer_.take_integer();
  if (!std::has_single_bit(alignment) || alignment > max_alignment) {
    lexer_.error(fmt::format("an alignment is a power of two up to {}", max_alignment));
  }
  lexer_.expect(")");
  return static_cast<uint32_t>(alignment);
}

void Parser::parse_initializer(Variable& variable) {
  if (variable.segment != Segment::global && variable.segment != Segment::readonly) {
    lexer_.error("only global and readonly variables can have an initialiser");
  }
  std::vector<uint8_t>& bytes = variable.initializer;
  if (lexer_.accept("{")) {
    do {
      if (lexer_.accept("align")) {
        bytes.resize(round_up<size_t>(bytes.size(), parse_alignment()));
      } else {
        parse_typed_constants(bytes);
      }
    } while (lexer_.accept(","));
    lexer_.expect("}");
  } else if (variable.is_array) {
    parse_typed_constants(bytes);
  } else {
    append(bytes, lexer_.take_constant(variable.type), variable.type);
  }
  if (variable.count == 0) {
    variable.count = static_cast<uint32_t>(bytes.size() / bytes_of(variable.type));
  }
  if (bytes.size() != variable.bytes()) {
    lexer_.error(fmt::format("{} has {} bytes, but its initialiser has {}", variable.name,
                             variable.bytes(), bytes.size()));
  }
}

// TYPE(value) or TYPE[](value, ...).
void Parser::parse_typed_constants(std::vector<uint8_t>& bytes) {
  const std::string_view word = lexer_.peek().text;
  if (const auto feature = unsupported_type_feature(word); !feature.empty()) {
    module_.unsupported(position(), feature);
  }
  const std::optional<Type> type = named<Type>(type_names, word);
  if (!type) lexer_.expected("typed constants such as u32[](1, 2)");
  lexer_.take();
  const bool is_array = lexer_.accept("[");
  if (is_array) lexer_.expect("]");
  lexer_.expect("(");
  do {
    append(bytes, lexer_.take_constant(*type), *type);
    if (bytes.size() > max_variable_bytes) {
      lexer_.error(fmt::format("the initialiser is larger than the limit of {} MiB",
                               max_variable_bytes >> 20));
    }
  } while (is_array && lexer_.accept(","));
  lexer_.expect(")");
}

// A definition takes the place of its `decl`, so that earlier uses find it.
uint32_t Parser::declare(Names& scope, std::string_view name, Variable variable) {
  const auto [entry, is_new] = scope.try_emplace(name, module_.variables.size());
  if (is_new) {
    module_.variables.push_back(std::move(variable));
    return entry->second;
  }
  Variable& earlier = module_.variables[entry->second];
  if ((earlier.defined && variable.defined) || earlier.segment != variable.segment) {
    lexer_.error(
        fmt::format("{} is already declared on line {}", name, earlier.position.hsail_line));
  }
  if (variable.defined) earlier = std::move(variable);
  return entry->second;
}

uint32_t Parser::take_variable() {
  for (const Names* scope : {&argument_scope_, &function_scope_, &module_scope_}) {
    const auto entry = scope->find(lexer_.peek().text);
    if (entry == scope->end()) continue;
    lexer_.take();
    return entry->second;
  }
  lexer_.error(fmt::format("{} is not declared", lexer_.peek().text));
}

}  // namespace heddle::hsail
