// What stands for each of a kernel's LLVM values in HSAIL, and the variables that it declares.
#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "compiler/translator/memory.h"

namespace heddle::translator {

// One of the numbers that make up a type, and its place in memory.
struct Field {
  Scalar shape;
  uint32_t offset = 0;
};

// The module's constant tables, which its kernels share.
struct Tables {
  std::map<Value, std::string> symbols;
  std::string declarations;
};

class Values {
 public:
  Values(Value kernel, Body& body, Tables& tables);

  // Messages name this instruction's line.
  void blame(Value instruction) { blamed_ = instruction; }

  [[nodiscard]] std::vector<Field> fields_of(Type type) const;
  [[nodiscard]] Scalars shapes_of(Type type) const;

  void define(Value value, Scalars scalars) { scalars_[value] = std::move(scalars); }
  void define_variable(Value allocation);
  // Keeps the result of a getelementptr in parts, for accesses to fold into their address.
  void define_address(Value element_pointer);

  Scalars scalars_of(Value value);
  Scalar scalar_of(Value value) { return scalars_of(value)[0]; }
  Address address_of(Value pointer);

  // The kernel's group and private variables.
  [[nodiscard]] std::string declarations() const;

 private:
  struct Table {
    std::string symbol;
    std::vector<uint8_t> bytes;
    std::string pragmas{};  // One for each pointer.
  };

  [[nodiscard]] uint32_t size_of(Type type) const;
  Scalars constant_scalars(Value constant);
  Scalars expression_scalars(Value expression);
  Address element_address(Value element_pointer);
  Address declare_variable(Value variable, Type type);
  Address declare_table(Value variable);
  void write_constant(Value constant, size_t offset, Table& table);

  Body& body_;
  Memory memory_;
  Tables& tables_;
  LLVMTargetDataRef layout_;
  Value blamed_;
  std::unordered_map<Value, Scalars> scalars_;
  std::unordered_map<Value, Address> addresses_;
  std::set<Space> spaces_with_null_;
  std::string variables_;
  int variable_count_ = 0;
};

}  // namespace heddle::translator
