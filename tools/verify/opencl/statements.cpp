#include "tools/verify/opencl/statements.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <set>

namespace heddle::random_opencl {
namespace {

constexpr int deepest_loop = 3;

Piece as_statement(Piece piece) {
  piece.sort = statement_sort;
  return piece;
}

template <typename Wanted>
std::vector<Place> those(const std::vector<Place>& places, const Wanted& wanted) {
  std::vector<Place> found;
  std::ranges::copy_if(places, std::back_inserter(found), wanted);
  return found;
}

}  // namespace

Statements::Statements(Dice& dice, Expressions& expressions, std::vector<Helper> helpers,
                       bool has_gotos)
    : dice_(dice),
      expressions_(expressions),
      helpers_(std::move(helpers)),
      depth_(dice.between(1, 3)),
      has_gotos_(has_gotos) {}

Piece Statements::locals() {
  Piece piece{"uint hash = 1;\n"};
  expressions_.places.push_back({.type = uint_type, .text = "hash", .writable = false});
  piece.add({.text = "int fuel = 6;\n", .declares = "fuel"});
  for (int loop = 0; loop < deepest_loop; ++loop) {
    const std::string name = fmt::format("i{}", loop);
    piece.add({.text = fmt::format("int {} = 0;\n", name), .declares = name});
    expressions_.places.push_back({{Kind::signed_integer}, name, 0, false});
  }
  return piece;
}

Piece Statements::block(int size) {
  Piece piece;
  while (size > 0) {
    const int share = dice_.one_in(2) ? 1 : dice_.between(1, size);
    piece.add(as_statement(statement(share)));
    size -= share;
  }
  return as_statement(piece);
}

Piece Statements::statement(int size) {
  if (size == 1) return simple();
  const int kind = dice_.below(10);
  if (kind < 2 && has_gotos_ && size > 3) return tangle(size - 1);
  if (kind == 2) return choice(size - 1);
  if (kind < 6 || loops_ == deepest_loop) return branch(size - 1);
  return kind == 6 ? array_loop(size - 1) : loop(size - 1);
}

Piece Statements::simple() {
  const int kind = dice_.below(16);
  if (kind < 3) return observation();
  if (kind < 6) return jump();
  if (kind < 8 && !helpers_.empty() && calls_left_ > 0) return call();
  if (kind < 10 && !extras.empty()) return expressions_.expand(dice_.pick(extras), uint_type, 2);
  if (kind > 10) return assignment();
  constexpr std::array on_records{"record = &records[$u % 2];\n", "records[$u % 2] = *record;\n",
                                  "record = $C ? record : &records[1];\n"};
  return kind == 10 ? expressions_.expand(dice_.pick(on_records), uint_type, 1) : assignment();
}

Piece Statements::observation() {
  const Type type = expressions_.integer_type().element();
  return as_statement(expressions_.expand(
      type.bits == 64 ? "hash = hash * 31 + (uint)((ulong)$T * 0x100000001ul >> 32);\n"
                      : "hash = hash * 31 + (uint)$T;\n",
      type, depth_ + 1));
}

Piece Statements::assignment() {
  const Place place =
      dice_.pick(those(expressions_.places, [](const Place& each) { return each.writable; }));
  Type type = place.type;
  std::string text = "$";
  if (type.length > 1 && dice_.one_in(3)) {
    text += fmt::format(".s{:x}", dice_.below(type.length));
    type = type.element();
  }
  const char* mixing = type.kind == Kind::signed_integer ? "^=" : "+=";
  text += fmt::format(" {} $;\n", dice_.one_in(2) ? "=" : mixing);
  return {text, {expressions_.access(place, 1), expressions_.expression(type, depth_)}};
}

Piece Statements::call() {
  --calls_left_;
  const Helper helper = dice_.pick(helpers_);
  // The result waits in a variable, since the call may change what a target's index reads.
  Piece piece{fmt::format("{{\n{} result = {}(in, $, $, record{});\n", helper.result.name(),
                          helper.name, helper.recurses ? ", hash % 3" : ""),
              {expressions_.expression(helper.a, 1), expressions_.expression(helper.b, 1)}};
  const std::vector<Place> targets = those(expressions_.places, [&](const Place& place) {
    return place.writable && place.type == helper.result;
  });
  if (!targets.empty()) piece.add({"$ = result;\n", {expressions_.access(dice_.pick(targets), 1)}});
  piece.add("}\n");
  return piece;
}

Piece Statements::jump() {
  if (!labels_.empty() && !dice_.one_in(3)) {
    return {fmt::format("if ($ && fuel-- > 0) goto {};\n", dice_.pick(labels_)), {condition()}};
  }
  if (loops_ > 0 && !dice_.one_in(4)) {
    return {dice_.one_in(2) ? "if ($) break;\n" : "if ($) continue;\n", {condition()}};
  }
  if (exit.empty() || dice_.one_in(2)) return assignment();
  // Most work-items should go on to the rest of the function.
  return expressions_.expand("if ($u % 8 == 5) " + exit, result, 2);
}

Piece Statements::branch(int size) {
  if (size == 1 || dice_.one_in(3)) return {"if ($) {\n$}\n", {condition(), block(size)}};
  const int first = dice_.between(1, size - 1);
  return {"if ($) {\n$} else {\n$}\n", {condition(), block(first), block(size - first)}};
}

Piece Statements::choice(int size) {
  const int range = dice_.between(2, 9);
  const int step = dice_.one_in(3) ? dice_.between(2, 1000) : 1;
  Piece piece = expressions_.expand(fmt::format("switch ($u % {} * {}) {{\n", range, step), {}, 2);
  std::set<int> taken;
  for (int cases = std::min(size, range); cases > 0; --cases) {
    const int value = dice_.below(range + 1);
    if (!taken.insert(value).second) continue;
    piece.add(value == range ? "default:;\n" : fmt::format("case {}:;\n", value * step));
    piece.add(block(std::max(1, size / range)));
    if (!dice_.one_in(3)) piece.add(as_statement({"break;\n"}));
  }
  piece.add("}\n");
  return piece;
}

Piece Statements::loop_body(int size) {
  ++loops_;
  Piece body = block(size);
  --loops_;
  return body;
}

// Only its own loop changes a counter.
Piece Statements::loop(int size) {
  constexpr std::array forms{
      std::array{"for ({0} = 0; {0} < {1}; ++{0}) {{\n", "}}\n"},
      std::array{"for ({0} = 0; {0} < (int)($u % {1}u) + 1; ++{0}) {{\n", "}}\n"},
      std::array{"for ({0} = (int)($u % 16); {0} > 2; {0} -= 3) {{\n", "}}\n"},
      std::array{"{0} = 0;\nwhile ({0}++ < {1} && $C) {{\n", "}}\n"},
      std::array{"{0} = 0;\ndo {{\n", "}} while (++{0} < {1} && $C);\n"}};
  const auto form = dice_.pick(forms);
  const int trips = dice_.between(2, loops_ == 0 ? 9 : 4);
  const auto line = [&](const char* text) {
    return expressions_.expand(fmt::format(fmt::runtime(text), counter(), trips), {}, 2);
  };
  return {"$$$", {line(form[0]), loop_body(size), line(form[1])}};
}

// Indexes by its counter, which is what unrolling and strength reduction look for.
Piece Statements::array_loop(int size) {
  std::vector<Place>& places = expressions_.places;
  const size_t outer = places.size();
  const int trips = dice_.between(2, 6);
  for (Place array : those(places, [&](const Place& place) { return place.count >= trips; })) {
    const int stride = dice_.between(1, (array.count - 1) / (trips - 1));
    const int spare = array.count - stride * (trips - 1);
    array.text += fmt::format("[{} * {} + {}]", counter(), stride, dice_.below(spare));
    array.count = 0;
    places.insert(places.end(), 2, array);
  }
  Piece piece{fmt::format("for ({0} = 0; {0} < ", counter())};
  piece.add(dice_.one_in(2) ? Piece{std::to_string(trips)}
                            : expressions_.expand(fmt::format("(int)($u % {})", trips + 1), {}, 0));
  piece.add({fmt::format("; ++{}) {{\n$}}\n", counter()), {loop_body(size)}});
  piece.sealed = true;
  places.resize(outer);
  return piece;
}

// Labelled blocks that jump among each other, from wherever they start: often an irreducible loop.
Piece Statements::tangle(int size) {
  const size_t outer = labels_.size();
  const int count = dice_.between(2, 4);
  for (int i = 0; i < count; ++i) labels_.push_back(fmt::format("label{}", labels_made_++));
  const std::vector own(labels_.begin() + static_cast<ptrdiff_t>(outer), labels_.end());
  Piece piece;
  piece.add(as_statement({fmt::format("if ($) goto {};\n", dice_.pick(own)), {condition()}}));
  for (const std::string& label : own) {
    piece.add({.text = label + ":;\n", .declares = label});
    piece.add(block(std::max(1, size / count)));
    piece.add(as_statement(jump()));
  }
  labels_.resize(outer);
  return piece;
}

}  // namespace heddle::random_opencl
