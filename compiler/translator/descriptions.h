// What the HSAIL says of the source's variables: for messages their names, and for the debugger
// their types and scopes. docs/reference/hsail.md has the pragmas.
#pragma once

#include <map>
#include <string>

#include "compiler/translator/ir.h"

namespace heddle::translator {

class Descriptions {
 public:
  // Takes the types and scopes of a module that has unoptimised functions out of it.
  explicit Descriptions(LLVMModuleRef module);

  // The pragma that follows the declaration of an alloca or a global variable.
  [[nodiscard]] std::string of(Value variable, Type type) const;
  // Those that describe the types.
  [[nodiscard]] const std::string& types() const { return type_pragmas_; }

 private:
  struct Source {
    std::string name;
    size_t type;
    unsigned first_line;
    unsigned last_line;
  };

  void read_variables(Value function);
  void read_global(Value variable);
  size_t number_of(Value type);
  size_t add_array(Value type, size_t element);
  void add_type(size_t number, std::string_view kind, std::string_view name, uint64_t bytes,
                const std::string& parts);

  LLVMModuleRef module_;
  std::map<Value, Source> sources_;
  std::map<Value, size_t> numbers_;
  std::vector<uint64_t> type_bytes_;
  std::string type_pragmas_;
};

}  // namespace heddle::translator
