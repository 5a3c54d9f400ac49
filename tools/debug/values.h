// A work-item's variables, and their text.
#pragma once

#include "tools/debug/warps.h"

namespace heddle::debug {

struct Value {
  TypeRef type;
  std::optional<Place> place{};
  // Of a scalar. A pointer's is its address.
  int64_t integer = 0;
  double real = 0;
  bool is_unset = false;

  [[nodiscard]] bool is_real() const { return type->kind == Type::Kind::float_; }
};

Value value_at(const Item& item, const TypeRef& type, Place place);
// What a pointer leads to, or an element of an array or a vector.
Value element_of(const Item& item, const Value& whole, int64_t index);
// The members or the first elements, with their names. A pointer has one.
std::vector<std::pair<std::string, Value>> parts_of(const Item& item, const Value& whole,
                                                    size_t most);

// Those in scope, the innermost first. Without optimisation they are all there.
std::vector<std::string> variable_names(const Item& item);
std::optional<Value> variable_named(const Item& item, const std::string& name);

// `format` is 0, or one of GDB's letters x, d, u, t and c.
std::string text_of(const Item& item, const Value& value, char format = 0);

}  // namespace heddle::debug
