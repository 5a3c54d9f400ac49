// Random OpenCL C expressions that have no side effect, and one right value for any operands.
#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "tools/verify/opencl/piece.h"

namespace heddle::random_opencl {

// Unlike the standard's distributions, this draws the same with every library.
class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}

  int below(int limit) { return static_cast<int>(engine_() % static_cast<uint64_t>(limit)); }
  int between(int least, int most) { return least + below(most - least + 1); }
  bool one_in(int count) { return below(count) == 0; }
  template <typename Items>
  auto pick(const Items& items) {
    return items[engine_() % items.size()];
  }
  // Often small, or next to a power of two.
  uint64_t integer(int bits);

 private:
  std::mt19937_64 engine_;
};

enum class Kind : uint8_t { unsigned_integer, signed_integer, floating };

struct Type {
  Kind kind = Kind::unsigned_integer;
  int bits = 32;
  int length = 1;

  [[nodiscard]] std::string name() const;
  [[nodiscard]] std::string suffix() const { return length == 1 ? "" : std::to_string(length); }
  [[nodiscard]] bool is_float() const { return kind == Kind::floating; }
  [[nodiscard]] Type element() const { return {kind, bits, 1}; }
  bool operator==(const Type&) const = default;
};

inline constexpr Type uint_type;
// Every function has `global const uchar* in`, which points to so many bytes.
inline constexpr size_t input_bytes = 4096;

// A variable, a member, or an array of `count` elements. The text is a pattern.
struct Place {
  Type type;
  std::string text;
  int count = 0;
  bool writable = true;
};

// Each kernel draws a few types and a part of the operations, so that rare ones meet.
class Expressions {
 public:
  Expressions(Dice& dice, bool floating, bool has_doubles);

  Type any_type();
  Type integer_type();

  // In a pattern, $X is an expression, @X a literal and #X the name of type X, which is:
  //   T     `type`               U, S  its unsigned and signed forms
  //   E     its element          W     as U, but uint where C would promote to int
  //   I, A  some integer type and some type, of T's length
  //   F     some float type of T's length, and G that of T's size
  //   N, M  half T's bits, with T's sign and unsigned
  //   H     half T's length      V     some vector of E
  //   R     some integer type of T's size
  //   u, s  uint and short       C     int, used as a condition
  // #n is T's length, #k a component of V, #r a rounding mode, and #< and #> are floats that T
  // holds.
  Piece expand(std::string_view pattern, Type type, int depth);
  Piece expression(Type type, int depth);
  Piece condition(int depth);
  // An array's index is any in its range.
  Piece access(const Place& place, int depth);
  std::string literal(Type type);

  std::vector<Place> places;  // Those in scope, of which one must be a plain integer variable.

 private:
  std::string_view pattern_for(unsigned traits);
  Piece leaf(Type type, int depth);

  Dice& dice_;
  std::vector<Type> types_;
  std::vector<bool> rule_is_used_;
  bool floating_;
  bool doubles_;
};

}  // namespace heddle::random_opencl
