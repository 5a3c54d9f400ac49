// What stands for each of a function's LLVM values in HSAIL, and the variables that it declares.
#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "compiler/translator/descriptions.h"
#include "compiler/translator/memory.h"
#include "compiler/translator/origins.h"

namespace heddle::translator {

// One of the numbers that make up a type, and its place in memory.
struct Field {
  Scalar shape;
  uint32_t offset = 0;
};

// What a module's functions share: mainly its constant tables and other variables.
struct Tables {
  explicit Tables(LLVMModuleRef module) : descriptions(module), origins(module) {}

  Descriptions descriptions;
  Origins origins;
  std::map<Value, std::string> symbols;
  std::string declarations;
  std::set<Space>
      spaces_with_null;  // Those whose null pointer a function other than a kernel uses.
};

class Values {
 public:
  Values(Value function, Body& body, Tables& tables);

  // Messages name this instruction's line.
  void blame(Value instruction) { blamed_ = instruction; }

  [[nodiscard]] std::vector<Field> fields_of(Type type) const;
  [[nodiscard]] Scalars shapes_of(Type type) const;

  void define(Value value, Scalars scalars) { scalars_[value] = std::move(scalars); }
  void define_variable(Value allocation);
  // Keeps the result of a getelementptr or an addrspacecast in parts, for accesses to fold into
  // their address.
  void define_address(Value derived);
  void define_address(Value pointer, const Address& address) { addresses_[pointer] = address; }

  Scalars scalars_of(Value value);
  Scalar scalar_of(Value value) { return scalars_of(value)[0]; }
  Address address_of(Value pointer);
  [[nodiscard]] bool is_generic(Value pointer) const { return tables_.origins.is_generic(pointer); }
  // A pointer of 64 bits is two scalars, of which only the first is ever computed with.
  Scalars widened(Value pointer, const Scalar& low, bool may_be_null = true);

  // The instruction that reads one of the kernel's hidden parameters.
  [[nodiscard]] std::string hidden_load() const {
    return in_kernel_ ? "ld_kernarg_align(4)_u32" : "ld_arg_align(4)_u32";
  }

  // The function's group and private variables.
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
  Address derived_address(Value derived);
  Scalars pointer_scalars(Value pointer, const Address& address);

  void reserve_null(Space space);
  Address declare_variable(Value variable, Type type);
  Address declare_table(Value variable);
  Address declare_shared(Value variable);
  void write_constant(Value constant, size_t offset, Table& table);

  Body& body_;
  Memory memory_;
  Tables& tables_;
  LLVMTargetDataRef layout_;
  Value function_;
  Value blamed_;
  bool in_kernel_;
  std::unordered_map<Value, Scalars> scalars_;
  std::unordered_map<Value, Address> addresses_;
  std::set<Space> spaces_with_null_;
  std::string variables_;
  int variable_count_ = 0;
};

}  // namespace heddle::translator
