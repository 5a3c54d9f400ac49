// The parser's state, shared by parser.cpp (structure), parse_variable.cpp and parse_operand.cpp.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "compiler/hsail/lexer.h"
#include "compiler/hsail/module.h"

namespace heddle::hsail {

class Parser {
 public:
  Parser(std::string_view text, const std::string& source_name);
  Module parse_module();

 private:
  using Names = std::unordered_map<std::string_view, uint32_t>;

  void parse_header();
  Statement parse_module_statement();
  void parse_loc();
  Directive parse_directive();
  Directive::Argument parse_directive_argument();
  FunctionStatement parse_function(bool is_decl, bool program_linkage);
  std::vector<uint32_t> parse_formals(Segment segment, bool is_decl);
  void parse_body(Function& function);
  Statement parse_body_statement();
  ArgumentBlock parse_brace();
  Label parse_label_definition();
  uint32_t label_index(std::string_view name);
  [[nodiscard]] Position position() const;

  [[nodiscard]] bool at_variable() const;
  uint32_t parse_variable(Names& scope, bool is_decl, bool program_linkage);
  void parse_variable_qualifiers(Variable& variable);
  void parse_variable_type(Variable& variable);
  uint32_t parse_alignment();
  void parse_initializer(Variable& variable);
  void parse_typed_constants(std::vector<uint8_t>& bytes);
  uint32_t declare(Names& scope, std::string_view name, Variable variable);
  uint32_t take_variable();

  Instruction parse_instruction();
  Operand parse_operand(const Instruction& instruction, char letter);
  Operand parse_list(const Instruction& instruction, char letter, std::string_view brackets);
  Operand parse_value(Type type, bool is_destination);
  Register parse_register();
  Operand parse_address(Segment segment);
  Operand parse_argument();
  Operand parse_callee();
  void check_call(const Instruction& call) const;
  void check_arguments(const Operand& actuals, const std::vector<uint32_t>& formals) const;

  Lexer lexer_;
  Module module_;
  Position loc_;
  std::unordered_map<std::string, uint32_t> files_;
  Names functions_;
  Names module_scope_;
  Names function_scope_;
  Names argument_scope_;
  bool in_argument_block_ = false;
  Names labels_;
  std::vector<std::string> label_names_;
  // For each label, the line that first uses it, or 0 once it is defined.
  std::vector<uint32_t> undefined_label_lines_;
};

}  // namespace heddle::hsail
