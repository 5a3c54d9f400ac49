#include "compiler/hsail/parser.h"

#include <algorithm>
#include <utility>

#include "support/error.h"

namespace heddle::hsail {
namespace {

bool is_body_directive(std::string_view word) {
  static constexpr auto names = std::to_array<std::string_view>(
      {"pragma", "enablebreakexceptions", "enabledetectexceptions", "maxdynamicgroupsize",
       "maxflatgridsize", "maxflatworkgroupsize", "requireddim", "requiredgridsize",
       "requiredworkgroupsize", "requirenopartialworkgroups"});
  return std::ranges::find(names, word) != names.end();
}

// HSAIL has no volatile, so a pragma before a load or a store stands for it.
void mark_volatile_accesses(Function& function, const Module& module) {
  for (auto statement = function.body.begin(); statement != function.body.end(); ++statement) {
    const auto* pragma = std::get_if<Directive>(&statement->content);
    if (pragma == nullptr || pragma->arguments.empty() ||
        pragma->arguments[0].text != "heddle.volatile") {
      continue;
    }
    auto* access = statement + 1 == function.body.end()
                       ? nullptr
                       : std::get_if<Instruction>(&statement[1].content);
    if (access == nullptr ||
        (access->operation != Operation::ld && access->operation != Operation::st)) {
      module.fail_at({.hsail_line = statement->position.hsail_line},
                     "pragma \"heddle.volatile\" must stand just before an ld or an st");
    }
    access->is_volatile = true;
  }
}

}  // namespace

Parser::Parser(std::string_view text, const std::string& source_name) : lexer_(text, source_name) {
  module_.source_name = source_name;
}

Module Parser::parse_module() {
  const auto parse_next = [&] {
    if (lexer_.at("loc")) return parse_loc();
    module_.statements.push_back(parse_module_statement());
  };
  while (lexer_.at("loc") || lexer_.at("pragma")) parse_next();
  parse_header();
  while (lexer_.peek().kind != Token::Kind::end) parse_next();
  return std::move(module_);
}

Position Parser::position() const {
  Position here = loc_;
  here.hsail_line = lexer_.peek().line;
  return here;
}

void Parser::parse_header() {
  if (lexer_.at("version")) module_.unsupported(position(), "HSAIL before version 1.0");
  if (!lexer_.accept("module")) {
    lexer_.expected("a header such as 'module &name:1:0:$full:$small:$default;'");
  }
  module_.name = lexer_.take_name('&');
  lexer_.expect(":");
  if (lexer_.take_integer() != 1) module_.unsupported(position(), "HSAIL versions other than 1");
  lexer_.expect(":");
  module_.minor_version = lexer_.take_integer();
  const auto choose = [&](std::string_view first, std::string_view second) {
    if (lexer_.accept(first)) return true;
    if (!lexer_.accept(second)) lexer_.expected(fmt::format("{} or {}", first, second));
    return false;
  };
  lexer_.expect(":");
  module_.full_profile = choose("$full", "$base");
  lexer_.expect(":");
  module_.large = choose("$large", "$small");
  lexer_.expect(":");
  if (lexer_.at("$zero")) module_.unsupported(position(), "directed float rounding ($zero)");
  choose("$default", "$near");
  lexer_.expect(";");
}

Statement Parser::parse_module_statement() {
  const Position start = position();
  if (lexer_.at("pragma") || lexer_.at("extension")) return {start, parse_directive()};
  const bool is_decl = lexer_.accept("decl");
  const bool program_linkage = lexer_.accept("prog");
  if (lexer_.at("indirect") || lexer_.at("signature")) module_.unsupported(start, "indirect calls");
  if (lexer_.at("kernel") || lexer_.at("function")) {
    return {start, parse_function(is_decl, program_linkage)};
  }
  if (!at_variable()) lexer_.expected("a kernel, a function or a variable");
  const uint32_t index = parse_variable(module_scope_, is_decl, program_linkage);
  const Segment segment = module_.variables[index].segment;
  if (segment == Segment::kernarg || segment >= Segment::spill) {
    lexer_.error(fmt::format("a module cannot have {} variables", name_of(segment)));
  }
  lexer_.expect(";");
  return {start, VariableStatement{index, is_decl}};
}

// loc LINE [COLUMN] ["FILE"]; keeps the last file where it names none.
void Parser::parse_loc() {
  lexer_.expect("loc");
  loc_.line = static_cast<uint32_t>(lexer_.take_integer());
  const bool has_column = lexer_.peek().kind == Token::Kind::number;
  loc_.column = has_column ? static_cast<uint32_t>(lexer_.take_integer()) : 1;
  if (!lexer_.at(";") || files_.empty()) {
    std::string file = lexer_.at(";") ? "" : lexer_.take_string();
    if (file.empty()) file = module_.source_name;
    const auto [entry, is_new] = files_.try_emplace(file, files_.size());
    if (is_new) module_.files.push_back(file);
    loc_.file = entry->second;
  }
  lexer_.expect(";");
}

Directive Parser::parse_directive() {
  Directive directive{.name = std::string(lexer_.take().text), .arguments = {}};
  while (!lexer_.accept(";")) {
    if (!directive.arguments.empty() && !lexer_.accept(",")) lexer_.expected("',' or ';'");
    directive.arguments.push_back(parse_directive_argument());
  }
  return directive;
}

Directive::Argument Parser::parse_directive_argument() {
  Directive::Argument argument;
  if (lexer_.peek().kind == Token::Kind::string) {
    argument.is_string = true;
    argument.text = lexer_.take_string();
  } else if (lexer_.at_integer()) {
    argument.text = lexer_.peek().text;
    argument.number = lexer_.take_integer();
  } else {
    // Other tools' pragmas may hold any constant or name.
    for (int depth = 0;
         argument.text.empty() || depth > 0 || !(lexer_.at(",") || lexer_.at(";"));) {
      if (lexer_.peek().kind == Token::Kind::end || lexer_.at(";")) lexer_.expected("an argument");
      if (lexer_.at("(") || lexer_.at("{")) ++depth;
      if (lexer_.at(")") || lexer_.at("}")) --depth;
      argument.text += lexer_.take().text;
    }
  }
  return argument;
}

FunctionStatement Parser::parse_function(bool is_decl, bool program_linkage) {
  Function function;
  function.position = position();
  function.is_kernel = lexer_.take().text == "kernel";
  function.program_linkage = program_linkage;
  const std::string_view name = lexer_.take_name('&');
  function.name = name;
  if (!function.is_kernel) function.outputs = parse_formals(Segment::arg, is_decl);
  function.inputs = parse_formals(function.is_kernel ? Segment::kernarg : Segment::arg, is_decl);

  const auto [entry, is_new] = functions_.try_emplace(name, module_.functions.size());
  const uint32_t index = entry->second;
  if (is_new) module_.functions.push_back(function);
  const Function& earlier = module_.functions[index];
  if (earlier.defined && !is_decl) lexer_.error(fmt::format("{} is defined twice", name));
  const auto same_size = [&](uint32_t a, uint32_t b) {
    return module_.variables[a].bytes() == module_.variables[b].bytes();
  };
  if (earlier.is_kernel != function.is_kernel ||
      !std::ranges::equal(earlier.inputs, function.inputs, same_size) ||
      !std::ranges::equal(earlier.outputs, function.outputs, same_size)) {
    lexer_.error(fmt::format("{} differs from its declaration on line {}", name,
                             earlier.position.hsail_line));
  }
  if (!is_decl) {
    parse_body(function);
    module_.functions[index] = std::move(function);
  }
  function_scope_ = {};
  loc_.line = 0;
  lexer_.expect(";");
  return {index, is_decl};
}

std::vector<uint32_t> Parser::parse_formals(Segment segment, bool is_decl) {
  std::vector<uint32_t> formals;
  lexer_.expect("(");
  while (!lexer_.accept(")")) {
    if (!formals.empty() && !lexer_.accept(",")) lexer_.expected("',' or ')'");
    formals.push_back(parse_variable(function_scope_, is_decl, false));
    const Variable& formal = module_.variables[formals.back()];
    if (formal.segment != segment) {
      lexer_.error(fmt::format("{} must be in the {} segment", formal.name, name_of(segment)));
    }
  }
  return formals;
}

void Parser::parse_body(Function& function) {
  lexer_.expect("{");
  while (in_argument_block_ || !lexer_.accept("}")) {
    if (lexer_.at("loc")) {
      parse_loc();
    } else {
      function.body.push_back(parse_body_statement());
    }
  }
  for (size_t label = 0; label < label_names_.size(); ++label) {
    if (undefined_label_lines_[label] == 0) continue;
    module_.fail_at({.hsail_line = undefined_label_lines_[label]},
                    fmt::format("the label {} is not defined", label_names_[label]));
  }
  mark_volatile_accesses(function, module_);
  function.labels = std::exchange(label_names_, {});
  function.defined = true;
  undefined_label_lines_.clear();
  labels_ = {};
}

Statement Parser::parse_body_statement() {
  const Position start = position();
  if (lexer_.at("{") || lexer_.at("}")) return {start, parse_brace()};
  if (lexer_.at_name('@')) return {start, parse_label_definition()};
  if (is_body_directive(lexer_.peek().text)) return {start, parse_directive()};
  if (!at_variable()) return {start, parse_instruction()};

  const uint32_t index =
      parse_variable(in_argument_block_ ? argument_scope_ : function_scope_, false, false);
  const Variable& variable = module_.variables[index];
  if (variable.segment == Segment::kernarg) lexer_.error("kernarg variables must be parameters");
  if (variable.count == 0) lexer_.error(fmt::format("{} needs a size", variable.name));
  if (in_argument_block_ != (variable.segment == Segment::arg)) {
    lexer_.error("arg variables, and no others, belong between the braces around a call");
  }
  lexer_.expect(";");
  return {start, VariableStatement{index, false}};
}

ArgumentBlock Parser::parse_brace() {
  if (in_argument_block_ && lexer_.at("{")) lexer_.error("argument blocks cannot nest");
  lexer_.take();
  argument_scope_ = {};
  in_argument_block_ = !in_argument_block_;
  return in_argument_block_ ? ArgumentBlock::open : ArgumentBlock::close;
}

uint32_t Parser::label_index(std::string_view name) {
  const auto [entry, is_new] = labels_.try_emplace(name, label_names_.size());
  if (is_new) {
    label_names_.emplace_back(name);
    undefined_label_lines_.push_back(lexer_.peek().line);
  }
  return entry->second;
}

Label Parser::parse_label_definition() {
  const uint32_t index = label_index(lexer_.take().text);
  if (std::exchange(undefined_label_lines_[index], 0) == 0) {
    lexer_.error(fmt::format("the label {} is defined twice", label_names_[index]));
  }
  lexer_.expect(":");
  return {index};
}

Module parse(std::string_view text, const std::string& source_name) {
  if (text.size() > max_source_bytes) {
    fail(Status::bad_input, "{}: the HSAIL is larger than the limit of {} MiB", source_name,
         max_source_bytes >> 20);
  }
  return Parser(text, source_name).parse_module();
}

}  // namespace heddle::hsail
