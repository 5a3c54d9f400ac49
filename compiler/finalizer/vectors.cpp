// Joins accesses to neighbouring words, where the first is known to be aligned for them all.
#include <algorithm>
#include <utility>

#include "compiler/finalizer/builder.h"
#include "compiler/finalizer/passes.h"

namespace heddle::finalizer {
namespace {

using enum Opcode;

// How many ops apart the words of a vector may be, which keeps the time linear.
constexpr size_t reach = 192;

using Members = std::vector<size_t>;  // Places in the block, by address.

// Whether `other` forbids moving an access to the `bytes` that `first` begins past it.
bool is_in_the_way(const Op& other, const Op& first, uint32_t bytes) {
  if (other.is_pure()) return false;
  if (!other.row().accesses_memory() || other.access != Access::plain) return true;
  if (other.segment != first.segment || !(other.has_effect() || first.has_effect())) return false;
  const uint32_t gap = other.offset - first.offset;
  return other.sources[0] != first.sources[0] || gap < bytes ||
         -gap < static_cast<uint32_t>(other.row().access_bytes);
}

// Empty if a word is missing or something is in the way.
Members find_members(const std::vector<Op>& ops, const std::vector<bool>& joined, size_t leader,
                     uint32_t words) {
  const Op& first = ops[leader];
  Members members{leader};
  const size_t end = std::min(ops.size(), leader + reach);
  for (size_t place = leader - std::min(leader, reach); members.size() < words;) {
    if (place == end) return {};
    const Op& op = ops[place];
    if (!joined[place] && op.opcode == first.opcode && op.segment == first.segment &&
        op.access == first.access && op.sources[0] == first.sources[0] &&
        op.offset - first.offset == 4 * members.size()) {
      members.push_back(place);
      place = leader - std::min(leader, reach);
    } else {
      ++place;
    }
  }
  const auto [earliest, latest] = std::ranges::minmax(members);
  for (size_t place = earliest; place < latest; ++place) {
    if (std::ranges::count(members, place) == 0 && is_in_the_way(ops[place], first, 4 * words))
      return {};
  }
  return members;
}

void emit_vector(Builder& b, const std::vector<Op>& ops, const Members& members) {
  Op vector = ops[members[0]];
  if (ops[members.back()].object != vector.object) vector.object = no_object;
  const bool is_quad = members.size() == 4;
  b.set_origin(vector.position);
  if (vector.opcode == ld_u32) {
    vector.opcode = is_quad ? ld_v4_u32 : ld_v2_u32;
    const Operand tuple = b.emit(vector);
    for (uint32_t word = 0; word < members.size(); ++word) {
      b.append({.result = ops[members[word]].result,
                .sources = {tuple},
                .offset = word,
                .step = Step::part,
                .position = vector.position});
    }
    return;
  }
  const auto pack = [&](Operand low, Operand high, uint32_t words) {
    return b.emit({.sources = {low, high}, .offset = words, .step = Step::pack});
  };
  const auto data = [&](size_t word) { return ops[members[word]].sources[1]; };
  const Operand low = pack(data(0), data(1), 1);
  vector.opcode = is_quad ? st_v4_u32 : st_v2_u32;
  vector.sources[1] = is_quad ? pack(low, pack(data(2), data(3), 1), 2) : low;
  b.append(vector);
}

}  // namespace

void join_accesses(Function& function) {
  Builder b(function);
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    const std::vector<Op> ops = std::exchange(function.blocks[id].ops, {});
    std::vector<bool> joined(ops.size());
    std::vector<Members> vector_at(ops.size());
    for (const uint32_t words : {4U, 2U}) {
      for (size_t leader = 0; leader < ops.size(); ++leader) {
        const Op& op = ops[leader];
        if (joined[leader] || (op.opcode != ld_u32 && op.opcode != st_u32) ||
            op.alignment < 4 * words || op.segment > Segment::group ||
            op.access > Access::invariant) {
          continue;
        }
        const Members members = find_members(ops, joined, leader, words);
        if (members.empty()) continue;
        for (const size_t place : members) joined[place] = true;
        // Loads move up and stores down, so that every word's value is there in time.
        vector_at[op.opcode == ld_u32 ? std::ranges::min(members) : std::ranges::max(members)] =
            members;
      }
    }
    b.enter(id);
    for (size_t place = 0; place < ops.size(); ++place) {
      if (!joined[place]) b.append(ops[place]);
      if (!vector_at[place].empty()) emit_vector(b, ops, vector_at[place]);
    }
  }
}

}  // namespace heddle::finalizer
