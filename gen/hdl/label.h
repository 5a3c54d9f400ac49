// Constants that the Verilog shows by name. An enumerator is one: Segment::group is SEGMENT_GROUP.
#pragma once

#include <type_traits>
#include <utility>

#include "gen/hdl/netlist.h"
#include "support/bits.h"

namespace heddle::hdl {

template <typename T>
concept Enumeration = std::is_enum_v<T>;

// The name within a compiler's signature of `signature_of`, or nothing if the value has none.
std::string name_in_signature(std::string_view signature);

template <typename E, E value>
const char* signature_of() {
  return Location::current().function_name();
}

// For an enumeration that counts from 0, with at most 16 members.
template <Enumeration E>
const std::vector<std::string>& names_of() {
  static const auto names = []<int... value>(std::integer_sequence<int, value...>) {
    std::vector<std::string> all{name_in_signature(signature_of<E, E{value}>())...};
    std::erase(all, "");
    return all;
  }(std::make_integer_sequence<int, 16>());
  return names;
}

template <Enumeration E>
int bits_of() {
  return index_bits(std::ssize(names_of<E>()));
}

struct Label {
  Label() = default;
  Label(std::string name, uint64_t value) : name(std::move(name)), value(value) {}
  template <Enumeration E>
  Label(E member)
      : name(names_of<E>().at(static_cast<size_t>(member))),
        value(static_cast<uint64_t>(member)),
        width(bits_of<E>()) {}

  std::string name;
  uint64_t value = 0;
  int width = 0;  // Known only for an enumerator.
};

}  // namespace heddle::hdl
