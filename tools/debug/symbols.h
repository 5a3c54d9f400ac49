// A program's functions, variables and types, as the pragmas of its HSAIL describe them.
#pragma once

#include <memory>

#include "isa/code_object.h"
#include "isa/encoding.h"

namespace heddle::debug {

struct Type;
using TypeRef = std::shared_ptr<const Type>;

struct Type {
  // After `struct_` come the pointers, by the memory that they lead to.
  enum class Kind : uint8_t {
    signed_,
    unsigned_,
    float_,
    bool_,
    array,
    vector,
    struct_,
    global,
    group,
    private_,
    flat
  };

  // A member; or an element, of which there are `bits`; or what a pointer leads to.
  struct Part {
    std::string name;
    TypeRef type;
    uint32_t first_bit = 0;
    uint32_t bits = 0;  // Of a member that is a bit-field.
  };

  Kind kind = Kind::unsigned_;
  std::string name{};
  uint32_t bytes = 0;
  std::vector<Part> parts{};

  [[nodiscard]] bool is_pointer() const { return kind > Kind::struct_; }
  [[nodiscard]] bool is_list() const { return kind == Kind::array || kind == Kind::vector; }
  [[nodiscard]] bool is_scalar() const { return kind < Kind::array || is_pointer(); }
  [[nodiscard]] std::string text() const;
};

TypeRef type_of(ScalarType scalar);
TypeRef array_of(const TypeRef& element, uint32_t count);
TypeRef pointer_to(const TypeRef& target, Segment segment);

struct Variable {
  std::string name;
  TypeRef type;
  uint32_t index = 0;  // Among the HSAIL's.
  uint32_t first_line = 0;
  uint32_t last_line = UINT32_MAX;
};

struct Function {
  std::string name;
  uint32_t hsail_line = 0;  // Of its heading.
  bool is_kernel = false;
  bool is_optimised = true;
  std::vector<Variable> variables{};
};

// A line of the source, or of the HSAIL where that is all there is.
struct Line {
  std::string file;
  uint32_t number = 0;
};

Line line_at(const CodeObject& object, const Kernel& kernel, uint32_t pc);

class Symbols {
 public:
  explicit Symbols(const CodeObject& object);

  [[nodiscard]] const Function& function_at(uint32_t hsail_line) const;
  [[nodiscard]] const std::vector<Variable>& globals() const { return globals_; }
  // Where a breakpoint belongs: on the first line from this one on that has code, or on the first
  // statement of a function. The number is 0 if there is none.
  [[nodiscard]] Line line_from(const Line& wanted) const;
  [[nodiscard]] Line first_line_of(const std::string& function) const;

 private:
  struct Statement {
    Line line;
    size_t function;
  };

  std::vector<Function> functions_;  // By hsail_line.
  std::vector<Variable> globals_;
  std::vector<Statement> statements_;
};

// Whether two names, which may be relative or bare, are of one file.
bool is_same_source(const std::string& a, const std::string& b);

}  // namespace heddle::debug
