// An HSAIL module in memory. `parse` makes only well-formed ones: names are resolved, and every
// instruction has the operands that its row in operations.h lists.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "compiler/hsail/operations.h"

namespace heddle::hsail {

inline constexpr size_t max_source_bytes = size_t{32} << 20;
inline constexpr uint32_t max_variable_bytes = 16U << 20;
inline constexpr uint32_t max_alignment = 256;
inline constexpr uint32_t no_variable = UINT32_MAX;

struct Position {
  uint32_t hsail_line = 0;
  // From the `loc` in force, if `line` is not 0.
  uint32_t file = 0;  // An index into Module::files.
  uint32_t line = 0;
  uint32_t column = 0;
};

struct Register {
  char kind = 0;  // c, s, d or q; 0 for none.
  uint32_t number = 0;
};

struct Operand {
  enum class Kind : uint8_t { reg, constant, wavesize, address, label, function, argument, list };

  Kind kind = Kind::constant;
  Register reg{};                // Also an address's.
  uint32_t index = no_variable;  // Of the label, function or variable, in its owner's list.
  uint64_t bits = 0;             // A constant, or an address's offset.
  std::vector<Operand> items{};
};

enum class Rounding : uint8_t { unstated, near, zero, up, down, neari, zeroi, upi, downi };

// clang-format off
enum class Comparison : uint8_t {
  eq, ne, lt, le, gt, ge, equ, neu, ltu, leu, gtu, geu, num, nan,
};
enum class Atomic : uint8_t {
  ld, st, and_, or_, xor_, exch, cas, add, sub, wrapinc, wrapdec, min, max,
};
// clang-format on

struct Instruction {
  std::string mnemonic{};  // As written; the fields below decode it.
  Operation operation = Operation::nop;
  Type type = Type::none;
  Type source_type = Type::none;
  Segment segment = Segment::flat;
  Rounding rounding = Rounding::unstated;
  Comparison comparison = Comparison::eq;
  Atomic atomic = Atomic::ld;
  bool ftz = false;
  bool constant = false;     // The memory does not change while the kernel runs.
  bool is_volatile = false;  // It follows `pragma "heddle.volatile";`.
  bool nonull = false;
  bool acquire = false;
  bool release = false;
  bool beyond_group = false;  // The memory scope is agent or system.
  uint32_t vector = 1;
  uint32_t alignment = 0;  // 0 where unstated.
  std::vector<Operand> operands{};
};

// A pragma, an extension or a control directive such as requiredworkgroupsize.
struct Directive {
  struct Argument {
    bool is_string = false;
    std::string text;     // A string's content, or anything else as written.
    uint64_t number = 0;  // The value, if it is an integer.
  };

  std::string name;
  std::vector<Argument> arguments;
};

struct Label {
  uint32_t index = 0;  // Into Function::labels.
};

struct VariableStatement {
  uint32_t index = 0;  // Into Module::variables.
  bool is_decl = false;
};

struct FunctionStatement {
  uint32_t index = 0;  // Into Module::functions.
  bool is_decl = false;
};

// The braces around a call and its arguments.
enum class ArgumentBlock : uint8_t { open, close };

struct Statement {
  Position position;
  std::variant<Instruction, Directive, Label, VariableStatement, FunctionStatement, ArgumentBlock>
      content;
};

struct Variable {
  std::string name;  // With its & or %.
  Position position;
  Segment segment = Segment::global;
  Type type = Type::none;
  bool is_array = false;
  uint32_t count = 1;  // 0 for an array of unstated size.
  uint32_t alignment = 1;
  bool defined = false;
  bool program_linkage = false;
  bool agent_allocation = false;
  bool constant = false;
  std::vector<uint8_t> initializer;  // Empty, or all its bytes.

  [[nodiscard]] uint32_t bytes() const { return count * bytes_of(type); }
};

// A function or a kernel.
struct Function {
  std::string name;  // With its &.
  Position position;
  bool is_kernel = false;
  bool defined = false;
  bool program_linkage = false;
  std::vector<uint32_t> outputs;  // Indexes into Module::variables.
  std::vector<uint32_t> inputs;
  std::vector<std::string> labels;
  std::vector<Statement> body;
};

// The arguments of the pragma in a function's body that starts with this name, if it has one.
const std::vector<Directive::Argument>* find_pragma(const Function& function,
                                                    std::string_view name);

struct Module {
  std::string source_name;
  std::string name;
  uint64_t minor_version = 0;
  bool full_profile = true;
  bool large = false;
  std::vector<std::string> files;
  std::vector<Variable> variables;  // Of every scope.
  std::vector<Function> functions;
  std::vector<Statement> statements;

  // `file:line`, from the `loc` where there is one.
  [[nodiscard]] std::string location(const Position& position) const;
  [[noreturn]] void fail_at(const Position& position, std::string_view message) const;
  [[noreturn]] void unsupported(const Position& position, std::string_view feature) const;
};

// The type of an instruction's operand, given its letter in operations.h.
Type operand_type(const Instruction& instruction, char letter);
// An instruction's operand letters, an atomic's sources included.
std::string operand_letters(const Instruction& instruction);

// The functions that a call or scall may call; none for any other instruction.
std::span<const Operand> callees_of(const Instruction& instruction);

// `source_name` is the file, for messages. Text that is wrong or outside the subset is bad input.
Module parse(std::string_view text, const std::string& source_name);
std::string print(const Module& module);

}  // namespace heddle::hsail
