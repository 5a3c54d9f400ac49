#include "tools/verify/opencl/expressions.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "tools/verify/opencl/rules.h"

namespace heddle::random_opencl {
namespace {

constexpr std::array lengths{2, 2, 3, 4, 4, 8, 16};
constexpr std::array widths{8, 16, 32, 32, 64};
constexpr std::array roundings{"", "_rte", "_rtz", "_rtp", "_rtn"};
constexpr int most_vector_bits = 256;

unsigned traits_of(Type type) {
  const auto when = [](bool holds, unsigned trait) { return holds ? trait : 0; };
  return when(type.is_float(), real) | when(!type.is_float(), integer) |
         when(type.kind == Kind::signed_integer, with_sign) |
         when(type.kind == Kind::unsigned_integer, no_sign) | when(type.length == 1, scalar) |
         when(type.length > 1, vector) | when(type.length % 2 == 0, even) |
         when(type.bits == 32, word) | when(type.bits >= 32, wide) | when(type.bits >= 16, halves);
}

Type same_size(Type type, Type other) {
  const int length = type.bits * type.length / other.bits;
  // The padding of a 3-vector is undefined.
  if (type.length == 3 || length < 1 || length > 16) return {other.kind, type.bits, type.length};
  return {other.kind, other.bits, length};
}

}  // namespace

uint64_t Dice::integer(int bits) {
  const int shape = below(6);
  uint64_t value = engine_();
  if (shape == 0) value %= 10;
  if (shape == 1) value >>= 63 - below(bits);
  if (shape == 2) value = (uint64_t{1} << below(bits)) + value % 3 - 1;
  if (shape == 3) value = (uint64_t{1} << (bits - 1)) * (value >> 63) + value % 3 - 1;
  if (one_in(6)) value = -value;
  return value << (64 - bits) >> (64 - bits);
}

std::string Type::name() const {
  constexpr std::array names{"char", "short", "int", "long"};
  if (is_float()) return (bits == 64 ? "double" : "float") + suffix();
  const auto size = static_cast<size_t>(std::countr_zero(static_cast<unsigned>(bits / 8)));
  return (kind == Kind::unsigned_integer ? "u" : "") + (names.at(size) + suffix());
}

Expressions::Expressions(Dice& dice, bool floating, bool has_doubles)
    : dice_(dice),
      types_{uint_type},
      floating_(floating && !dice.one_in(3)),
      doubles_(floating_ && has_doubles && dice.one_in(2)) {
  const bool vectors = !dice.one_in(3);
  for (int count = dice.between(2, 6); count > 0; --count) {
    Type type{dice.one_in(2) ? Kind::signed_integer : Kind::unsigned_integer, dice.pick(widths)};
    if (floating_ && dice.one_in(3)) type = {Kind::floating, doubles_ && dice.one_in(2) ? 64 : 32};
    if (vectors && dice.one_in(3)) {
      type.length = std::min(dice.pick(lengths), most_vector_bits / type.bits);
    }
    types_.push_back(type);
  }
  for (const Rule& rule : rules) rule_is_used_.push_back(rule.weight >= 8 || !dice.one_in(3));
}

Type Expressions::any_type() { return dice_.pick(types_); }

Type Expressions::integer_type() {
  const Type type = any_type();
  return type.is_float() ? Type{Kind::signed_integer, 32, type.length} : type;
}

std::string Expressions::literal(Type type) {
  std::vector<std::string> elements;
  for (int count = dice_.one_in(3) ? 1 : type.length; count > 0; --count) {
    const uint64_t bits = dice_.integer(type.bits);
    if (type.is_float() && type.bits == 64) {
      const auto any = std::bit_cast<double>(bits);
      const double plain = dice_.between(-40, 40) / 10.0;
      elements.push_back(fmt::format("{:a}", std::isfinite(any) && dice_.one_in(3) ? any : plain));
    } else if (type.is_float()) {
      const auto any = std::bit_cast<float>(static_cast<uint32_t>(bits));
      const float plain = static_cast<float>(dice_.between(-40, 40)) / 4;
      elements.push_back(fmt::format("{:a}f", std::isfinite(any) && dice_.one_in(3) ? any : plain));
    } else {
      elements.push_back(bits < 100 ? std::to_string(bits) : fmt::format("{:#x}u", bits));
    }
  }
  return fmt::format("({})({})", type.name(), fmt::join(elements, ", "));
}

Piece Expressions::expand(std::string_view pattern, Type type, int depth) {
  const int length = type.length;
  const Type no_sign{Kind::unsigned_integer, type.bits, length};
  Type some_integer = integer_type();
  if (dice_.one_in(4)) some_integer.bits = dice_.pick(widths);
  const Type some = any_type();
  const Type vector{type.kind, type.bits, dice_.between(2, 4)};
  const std::map<char, Type> types{
      {'T', type},
      {'U', no_sign},
      {'S', {Kind::signed_integer, type.bits, length}},
      {'E', type.element()},
      {'W', length == 1 && type.bits < 32 ? uint_type : no_sign},
      {'F', {Kind::floating, doubles_ && length <= 4 && dice_.one_in(2) ? 64 : 32, length}},
      {'G', {Kind::floating, type.bits, length}},
      {'I', {some_integer.kind, some_integer.bits, length}},
      {'A', {some.kind, some.bits, length}},
      {'N', {type.kind, type.bits / 2, length}},
      {'M', {Kind::unsigned_integer, type.bits / 2, length}},
      {'H', {type.kind, type.bits, length / 2}},
      {'V', vector},
      {'R', same_size(type, some_integer)},
      {'u', uint_type},
      {'s', {Kind::signed_integer, 16}}};
  const bool has_sign = type.kind == Kind::signed_integer;
  const float greatest = std::ldexp(0.99F, type.bits - (has_sign ? 1 : 0));
  const std::map<char, std::string> words{{'n', type.suffix()},
                                          {'k', std::to_string(dice_.below(vector.length))},
                                          {'r', dice_.pick(roundings)},
                                          {'<', fmt::format("{:a}f", has_sign ? -greatest : 0)},
                                          {'>', fmt::format("{:a}f", greatest)}};
  Piece piece;
  for (size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] == '$') {
      const char letter = pattern[++at];
      piece.add(letter == 'C' ? condition(depth - 1) : expression(types.at(letter), depth - 1));
    } else if (pattern[at] == '@') {
      piece.add(literal(types.at(pattern[++at])));
    } else if (pattern[at] == '#') {
      const char letter = pattern[++at];
      piece.add(words.contains(letter) ? words.at(letter) : types.at(letter).name());
    } else {
      piece.text += pattern[at];
    }
  }
  return piece;
}

std::string_view Expressions::pattern_for(unsigned traits) {
  if (floating_) traits |= floats;
  if (doubles_) traits |= doubles;
  if ((traits & word) != 0 ? floating_ : doubles_ && (traits & wide) != 0) traits |= like_float;
  std::vector<std::string_view> choices;
  for (size_t i = 0; i < rules.size(); ++i) {
    const Rule& rule = rules[i];
    if (!rule_is_used_[i] || (rule.needs & ~traits) != 0) continue;
    if ((rule.needs & truth) != (traits & truth)) continue;
    choices.insert(choices.end(), static_cast<size_t>(rule.weight), rule.pattern);
  }
  return dice_.pick(choices);
}

Piece Expressions::expression(Type type, int depth) {
  // A long vector multiplies the code of each operation.
  if (type.length > 4) depth = std::min(depth, 2);
  const std::string_view pattern = pattern_for(traits_of(type));
  const bool only_retypes = pattern == "as_#T($U)";
  Piece piece = depth <= 0 || dice_.one_in(6)
                    ? leaf(type, depth)
                    : expand(pattern, type, depth + (only_retypes ? 1 : 0));
  piece.sort = type.name();
  return piece;
}

Piece Expressions::condition(int depth) {
  const Type type{Kind::signed_integer};
  Piece piece = expand(depth < 0 ? "($A < $A)" : pattern_for(truth), type, depth);
  piece.sort = type.name();
  return piece;
}

Piece Expressions::access(const Place& place, int depth) {
  const std::string index = place.count == 0 ? ""
                            : dice_.one_in(4) || depth < 0
                                ? fmt::format("[{}]", dice_.below(place.count))
                                : fmt::format("[$u % {}]", place.count);
  return expand(place.text + index, place.type, depth);
}

Piece Expressions::leaf(Type type, int depth) {
  if (dice_.one_in(8)) return {literal(type)};
  if (depth >= 0 && !type.is_float() && dice_.one_in(12)) {
    static_assert(input_bytes >= 31 * 16 * sizeof(uint64_t));
    return expand(type.length == 1 ? "((global const #T*)in)[$u % 509]"
                                   : "vload#n($u % 31, (global const #E*)in)",
                  type, depth);
  }
  std::vector<const Place*> same;
  std::vector<const Place*> integers;
  for (const Place& place : places) {
    if (depth < 0 && place.text.find('$') != std::string::npos) continue;
    if (place.type == type) same.push_back(&place);
    if (!place.type.is_float()) integers.push_back(&place);
  }
  if (!same.empty() && !dice_.one_in(6)) return access(*dice_.pick(same), depth);
  const Place& other = *dice_.pick(integers);
  const int length = other.type.length;
  const std::string component = length == 1 ? "" : fmt::format(".s{:x}", dice_.below(length));
  return {length == type.length
              ? fmt::format("convert_{}($)", type.name())
              : fmt::format("({})(({})${})", type.name(), type.element().name(), component),
          {access(other, depth)}};
}

}  // namespace heddle::random_opencl
