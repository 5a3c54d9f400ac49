#include "tools/verify/opencl/random_kernel.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "compiler/finalizer/finalizer.h"
#include "tools/verify/opencl/statements.h"

namespace heddle::random_opencl {
namespace {

// A Cell is memory of any segment that is read and written in several widths.
constexpr const char* cell_type =
    "typedef union { uchar b[32]; short h[16]; uint w[8]; long d[4]; int4 v[2]; } Cell;\n";
constexpr int cell_bytes = 32;

// Each total has one operation, so the order of the work-items does not matter.
constexpr std::array total_updates{"atomic_add({}, $u);\n", "atomic_sub({}, $u);\n",
                                   "atomic_inc({});\n",     "atomic_dec({});\n",
                                   "atomic_xor({}, $u);\n", "atomic_or({}, 1u << $u);\n",
                                   "atomic_max({}, $u);\n", "atomic_min(({} int*){}, (int)$u);\n"};
constexpr int totals = total_updates.size();
constexpr const char* barrier = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);\n";

Piece declaration(const std::string& name, Piece piece) {
  piece.declares = name;
  return piece;
}

// Heddle gets the operation whose result is open, and the reference one that is defined.
Piece open_operation(const std::string& name, std::string_view parameters, std::string_view open,
                     std::string_view defined) {
  return {.text = fmt::format(
              "#ifdef REFERENCE\n#define {0}({1}) {2}\n#else\n#define {0}({1}) {3}\n#endif\n", name,
              parameters, defined, open),
          .declares = name};
}

// What the reference lacks, it does another way. It runs a group's work-items in order.
constexpr const char* halves_macro = R"(#ifdef REFERENCE
#define AS_HALF(x) ({ ushort kept; vstore_half(x, 0, (half*)&kept); vload_half(0, (half*)&kept); })
#define HALVES(a, op, b) AS_HALF(AS_HALF(a) op AS_HALF(b))
#else
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define HALVES(a, op, b) (float)(half)((half)(a) op (half)(b))
#endif
)";

constexpr const char* recursion_macro = R"(#define BARE(...) __VA_ARGS__
#define LEVEL(name, inner, R, A, B, before, next_a, next_b, after) \
  R name(global const uchar* in, A a, B b, Record* record, int depth) { \
    BARE before; R below = 0; \
    if (depth > 0) below = inner(in, next_a, next_b, records, depth - 1); \
    BARE after; }
#ifdef REFERENCE
#define NO_CALL(...) 0
#define RECURSIVE(name, ...) LEVEL(name##_0, NO_CALL, __VA_ARGS__) \
  LEVEL(name##_1, name##_0, __VA_ARGS__) LEVEL(name, name##_1, __VA_ARGS__)
#else
#define RECURSIVE(name, ...) LEVEL(name, name, __VA_ARGS__)
#endif
)";

// The two words after the totals are a lock and what it guards. Two more for each group say whose
// turn it is, and hold a value that depends on the order.
constexpr int most_groups = 3;
constexpr int shared_words = totals + 2 + 2 * most_groups;
constexpr const char* locked_update =
    "{ const uint addend = $u; volatile global uint* lock = totals + 8;\n"
    "while (atomic_cmpxchg(lock, 0, 1) != 0) {}\n"
    "lock[1] += addend; mem_fence(CLK_GLOBAL_MEM_FENCE); atomic_xchg(lock, 0); }\n";
constexpr const char* hand_off =
    "{{ volatile global uint* turn = totals + 10 + 2 * (id / {});\n"
    "AWAIT(turn[0] == item);\nhash = turn[1] = turn[1] * 31 + hash; turn[0] = item + 1; }}\n";
static_assert(totals == 8);

Piece statement(Piece piece, bool sealed = false) {
  piece.sort = statement_sort;
  piece.sealed = sealed;
  return piece;
}

class KernelWriter {
 public:
  KernelWriter(uint64_t seed, const Target& target)
      : dice_(seed),
        target_(target),
        expressions_(dice_, target.floating, target.doubles != Doubles::none) {}

  RandomKernel write() {
    choose_grid();
    Piece& source = kernel_.source;
    source.add("#pragma OPENCL FP_CONTRACT OFF\n");
    source.add(open_operation("HARMLESS", "is_open, x", "(x)", "((is_open) ? 1 : (x))"));
    source.add(open_operation("WRAPPED", "type, no_sign, a, op, b", "((a) op (b))",
                              "(type)((no_sign)(a) op (no_sign)(b))"));
    source.add(open_operation("AWAIT", "condition", "while (!(condition)) {}", ""));
    if (target_.floating) source.add(declaration("HALVES", {halves_macro}));
    source.add(declaration("RECURSIVE", {recursion_macro}));
    source.add(declaration("Cell", {cell_type}));
    source.add(record_type());
    for (int count = dice_.below(3); count > 0; --count) source.add(table());
    for (int count = dice_.below(3); count > 0; --count) source.add(helper());
    source.add(entry());

    std::string input;
    while (input.size() < input_bytes) {
      const int bits = 8 << dice_.below(4);
      for (int filled = 0; filled < 64; filled += bits) {
        const uint64_t value = dice_.integer(bits);
        input.append(reinterpret_cast<const char*>(&value), static_cast<size_t>(bits / 8));
      }
    }
    const auto zeros = [](int bytes) { return std::string(static_cast<size_t>(bytes), '\0'); };
    kernel_.buffers = {input, zeros(items_ * groups_ * out_words_ * 4),
                       zeros(items_ * groups_ * cell_bytes), zeros(shared_words * 4)};
    kernel_.tight_registers = dice_.between(min_register_budget, 24);
    return kernel_;
  }

 private:
  void choose_grid() {
    int most = std::min({40, target_.lanes * target_.warps,
                         (target_.group_memory_bytes - totals * 4) / cell_bytes});
    while (target_.register_budget(most) < min_register_budget) --most;
    const int y = std::min(most, dice_.one_in(3) ? dice_.between(2, 3) : 1);
    const int z = most >= 2 * y && dice_.one_in(5) ? 2 : 1;
    const int x = dice_.between(divide_up(most / (y * z), 3), most / (y * z));
    items_ = x * y * z;
    groups_ = dice_.between(1, most_groups);
    kernel_.group = {static_cast<uint32_t>(x), static_cast<uint32_t>(y), static_cast<uint32_t>(z)};
    kernel_.grid = kernel_.group;
    kernel_.grid.at(static_cast<size_t>(dice_.below(3))) *= static_cast<uint32_t>(groups_);
  }

  std::string fresh(const char* stem) { return stem + std::to_string(names_++); }

  Place new_place(const char* stem, bool is_array) {
    const Type type = expressions_.any_type();
    return {type, fresh(stem), is_array ? dice_.between(2, type.length == 1 ? 9 : 3) : 0};
  }

  static std::string declarator(const Place& place) {
    const std::string size = place.count == 0 ? "" : fmt::format("[{}]", place.count);
    return fmt::format("{} {}{}", place.type.name(), place.text, size);
  }

  Piece initialiser(const Place& place) {
    if (place.count == 0) return expressions_.expression(place.type, 1);
    Piece list{"{"};
    for (int i = dice_.between(1, place.count); i > 0; --i) {
      list.add({"$, ", {expressions_.expression(place.type, 0)}});
    }
    list.add("}");
    return list;
  }

  Piece record_type() {
    std::string text = "typedef struct { ";
    for (int count = dice_.between(1, 4); count > 0; --count) {
      text += declarator(members_.emplace_back(new_place("m", dice_.one_in(4)))) + "; ";
    }
    return declaration("Record", {text + "} Record;\n"});
  }

  Piece table() {
    Place& place = tables_.emplace_back(new_place("table", true));
    place.writable = false;
    std::string text = fmt::format("constant {} = {{", declarator(place));
    for (int i = 0; i < place.count; ++i) text += expressions_.literal(place.type) + ", ";
    return declaration(place.text, {text + "};\n"});
  }

  // Declares a function's variables. Those that `results` then lists hold its work.
  Piece variables(int count, std::vector<Place>& results) {
    Piece piece;
    for (; count > 0; --count) {
      const Place place = new_place("v", dice_.one_in(count < 8 ? 4 : 30));
      const std::string qualifier = dice_.one_in(12) ? "volatile " : "";
      piece.add(declaration(place.text,
                            {qualifier + declarator(place) + " = $;\n", {initialiser(place)}}));
      expressions_.places.push_back(results.emplace_back(place));
    }
    Piece records{"Record records[2] = {{"};
    for (const Place& member : members_) records.add({"$, ", {initialiser(member)}});
    records.add("}};\n");
    piece.add(declaration("records", records));
    for (const Place& member : members_) {
      for (const std::string owner : {"record->", "records[$u % 2]."}) {
        expressions_.places.push_back({member.type, owner + member.text, member.count});
      }
      for (const std::string owner : {"records[0].", "records[1]."}) {
        results.push_back({member.type, owner + member.text, member.count});
      }
    }
    return piece;
  }

  Piece helper() {
    const Helper helper{fresh("helper"), expressions_.any_type(), expressions_.any_type(),
                        expressions_.any_type(), dice_.one_in(4)};
    expressions_.places = tables_;
    expressions_.places.push_back({helper.a, "a"});
    expressions_.places.push_back({helper.b, "b"});
    Statements body(dice_, expressions_, dice_.one_in(3) ? helpers_ : std::vector<Helper>{},
                    has_gotos_);
    body.exit = "return $T;\n";
    body.result = helper.result;
    std::vector<Place> unused;
    helpers_.push_back(helper);
    const std::string result = helper.result.name();
    Piece before{
        "$$$", {body.locals(), variables(dice_.below(3), unused), body.block(dice_.between(1, 7))}};
    if (!helper.recurses) {
      return declaration(
          helper.name,
          {fmt::format("{}{} {}(global const uchar* in, {} a, {} b, Record* record) {{\n$$}}\n",
                       dice_.one_in(2) ? "__attribute__((noinline)) " : "", result, helper.name,
                       helper.a.name(), helper.b.name()),
           {before, expressions_.expand(body.exit, helper.result, 3)}});
    }
    Piece piece{
        fmt::format("RECURSIVE({}, {}, {}, {}, (\n$), ($), ($), (\n", helper.name, result,
                    helper.a.name(), helper.b.name()),
        {before, expressions_.expression(helper.a, 1), expressions_.expression(helper.b, 1)}};
    expressions_.places.insert(expressions_.places.end(), 3, {helper.result, "below"});
    piece.add(
        {"$$))\n",
         {body.block(dice_.between(1, 4)), expressions_.expand(body.exit, helper.result, 3)}});
    return declaration(helper.name, piece);
  }

  void add_cell(const std::string& cell, bool writable) {
    constexpr auto with_sign = Kind::signed_integer;
    for (const Place& view :
         {Place{{Kind::unsigned_integer, 8}, ".b", 32}, Place{{with_sign, 16}, ".h", 16},
          Place{uint_type, ".w", 8}, Place{{with_sign, 64}, ".d", 4},
          Place{{with_sign, 32, 4}, ".v", 2}}) {
      if (dice_.one_in(2)) continue;
      // Volatile and plain accesses to one cell must see each other.
      const std::string_view segment = cell.starts_with("tile")    ? "local"
                                       : cell.starts_with("cells") ? "global"
                                                                   : "private";
      const std::string seen =
          dice_.one_in(3) ? fmt::format("(*(volatile {} Cell*)&{})", segment, cell) : cell;
      expressions_.places.push_back({view.type, seen + view.text, view.count, writable});
    }
  }

  // Between two barriers, work-items read each other's cells and write none.
  Piece exchange(Statements& body) {
    const std::vector<Place> places = expressions_.places;
    const std::vector<std::string> extras = std::exchange(body.extras, {});
    std::erase_if(expressions_.places, [](const Place& place) {
      return place.text.find("tile[") != std::string::npos ||
             place.text.find("cells[") != std::string::npos;
    });
    for (const char* cell : {"tile[$u % {}]", "cells[id - item + $u % {}]", "tile[$u % {}]"}) {
      add_cell(fmt::format(fmt::runtime(cell), items_), false);
    }
    Piece piece{fmt::format("{0}$${0}", barrier),
                {body.block(dice_.between(1, 3)),
                 statement(expressions_.expand(
                     fmt::format("hash += tile[$u % {}].w[$u % 8];\n", items_), {}, 1))}};
    expressions_.places = places;
    body.extras = extras;
    return statement(piece, true);
  }

  Piece phases(Statements& body, int size) {
    Piece piece = body.block(size);
    piece.add(exchange(body));
    if (dice_.one_in(2)) return piece;
    // Every work-item makes the same trips. The inner loop keeps a shrunk `break` from this one.
    return statement({fmt::format("for (int trip = 0; trip <= in[{}] % 3; ++trip) {{\n"
                                  "do {{\n$}} while (0);\n$}}\n",
                                  dice_.below(100)),
                      {piece, exchange(body)}},
                     true);
  }

  void add_atomics(Statements& body, const char* segment, const char* array) {
    for (int total = 0; total < totals; ++total) {
      const std::string_view update = total_updates.at(static_cast<size_t>(total));
      const std::string address = fmt::format("&{}[{}]", array, total);
      body.extras.push_back(update.starts_with("atomic_min")
                                ? fmt::format(fmt::runtime(update), segment, address)
                                : fmt::format(fmt::runtime(update), address));
    }
  }

  Piece output(const Place& place) {
    const Type type = place.type;
    Piece piece;
    for (int i = 0; i < std::max(1, place.count); ++i) {
      std::string value = place.text + (place.count == 0 ? "" : fmt::format("[{}]", i));
      if (type.is_float()) value = fmt::format("fmax({}, ({})(-INFINITY))", value, type.name());
      const std::string pointer =
          fmt::format("(global {}*)(out + {})", type.element().name(), out_words_);
      piece.add(statement(
          {type.length == 1 ? fmt::format("*{} = {};\n", pointer, value)
                            : fmt::format("vstore{}({}, 0, {});\n", type.length, value, pointer)}));
      out_words_ += 2 * divide_up(type.bits * type.length, 64);
    }
    return piece;
  }

  Piece entry() {
    expressions_.places = tables_;
    for (const std::string& id : {std::string("id"), std::string("item"), std::string("id"),
                                  fmt::format("(uint)get_global_id({})", dice_.below(3)),
                                  fmt::format("(uint)get_group_id({})", dice_.below(3))}) {
      expressions_.places.push_back({uint_type, id, 0, false});
    }
    Statements body(dice_, expressions_, helpers_, has_gotos_);
    Piece piece = body.locals();
    std::vector<Place> results{{uint_type, "hash"}};
    piece.add(variables(dice_.one_in(8) ? dice_.between(30, 90) : dice_.between(2, 9), results));
    piece.add(declaration("record", {"Record* record = records;\n"}));
    piece.add(declaration("own", {"Cell own = {{1, 2, 3}};\n"}));
    add_cell("own", true);
    add_cell("cells[id]", true);
    results.push_back({uint_type, "own.w", 8});
    const bool atomics = target_.atomics && dice_.one_in(2);
    if (atomics) {
      add_atomics(body, "global", "totals");
      body.extras.emplace_back(
          "hash += atom_add((global ulong*)&cells[id].d[$u % 4], $u * 0x123456789);\n");
      body.extras.insert(body.extras.end(), 2, locked_update);
      body.extras.emplace_back("hash += atomic_xchg(&cells[id].w[$u % 8], $u);\n");
      body.extras.emplace_back("hash += atomic_cmpxchg(&cells[id].w[$u % 8], $u & 1, $u);\n");
    }

    const int size = dice_.between(3, 70);
    if (has_barriers_) {
      piece.add(
          declaration("tile", {fmt::format("local Cell tile[{}];\ntile[item] = (Cell){{{{7}}}};\n"
                                           "tile[item].w[1] = id;\n",
                                           items_)}));
      add_cell("tile[item]", true);
      results.push_back({uint_type, "tile[item].w", 8});
      const size_t global_extras = body.extras.size();
      if (atomics) {
        piece.add(declaration(
            "counts",
            {fmt::format("local uint counts[{0}];\nfor (uint i = item; i < {0}; i += {1}) "
                         "counts[i] = i;\n{2}",
                         totals, items_, barrier)}));
        add_atomics(body, "local", "counts");
        results.push_back({uint_type, "counts", totals});
      }
      for (int count = dice_.between(1, 2); count > 0; --count) piece.add(phases(body, size / 3));
      body.extras.resize(global_extras);
      piece.add(barrier);
    }
    if (dice_.one_in(4)) piece.add(statement({fmt::format(hand_off, items_)}));
    // Past the last barrier, a work-item may end early.
    body.exit = "{ out[0] = hash; return; }\n";
    piece.add(body.block(size));
    piece.add(body.observation());
    for (const Place& place : results) piece.add(output(place));

    return {fmt::format(
                "kernel void random(global const uchar* in, global uint* out, global void* memory, "
                "global uint* totals) {{\n$$$out += id * {};\n$}}\n",
                out_words_),
            {{"const uint item = get_local_id(0) + get_local_size(0) * (get_local_id(1) + "
              "get_local_size(1) * get_local_id(2));\n"},
             {fmt::format("const uint id = item + {} * (get_group_id(0) + get_group_id(1) + "
                          "get_group_id(2));\n",
                          items_)},
             declaration("cells", {"global Cell* cells = memory;\n"}),
             piece}};
  }

  Dice dice_;
  const Target& target_;
  Expressions expressions_;
  bool has_barriers_ = dice_.one_in(2);
  // PoCL fails on most kernels that have both.
  bool has_gotos_ = has_barriers_ ? dice_.one_in(8) : !dice_.one_in(3);
  RandomKernel kernel_;
  int items_ = 0;  // In a group.
  int groups_ = 0;
  int out_words_ = 0;  // For each work-item.
  int names_ = 0;
  std::vector<Place> members_;  // Of a Record.
  std::vector<Place> tables_;
  std::vector<Helper> helpers_;
};

}  // namespace

RandomKernel random_kernel(uint64_t seed, const Target& target) {
  return KernelWriter(seed, target).write();
}

}  // namespace heddle::random_opencl
