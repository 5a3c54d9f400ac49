// The HSAIL instructions that Heddle accepts: one row each.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "compiler/hsail/types.h"

namespace heddle::hsail {

// Sets of types, one bit for each.
namespace types {
template <typename... Types>
constexpr uint32_t of(Types... members) {
  return ((1U << static_cast<int>(members)) | ...);
}
inline constexpr uint32_t none = of(Type::none);
inline constexpr uint32_t b1 = of(Type::b1);
inline constexpr uint32_t b32 = of(Type::b32);
inline constexpr uint32_t b64 = of(Type::b64);
inline constexpr uint32_t b128 = of(Type::b128);
inline constexpr uint32_t u32 = of(Type::u32);
inline constexpr uint32_t u64 = of(Type::u64);
inline constexpr uint32_t f32 = of(Type::f32);
inline constexpr uint32_t floats = of(Type::f16, Type::f32, Type::f64);
inline constexpr uint32_t bits = b32 | b64;
inline constexpr uint32_t size = u32 | u64;
inline constexpr uint32_t signs = of(Type::s32, Type::s64);
inline constexpr uint32_t int32 = of(Type::u32, Type::s32);
inline constexpr uint32_t ints = size | signs;
inline constexpr uint32_t numbers = ints | floats;
inline constexpr uint32_t stored = numbers | of(Type::u8, Type::u16, Type::s8, Type::s16);
}  // namespace types

// Sets of the modifiers that an instruction may carry.
namespace modifiers {
inline constexpr uint32_t none = 0;
inline constexpr uint32_t ftz = 1;
inline constexpr uint32_t rounding = 2;
inline constexpr uint32_t width = 4;
inline constexpr uint32_t segment = 8;
inline constexpr uint32_t access = 16;  // align, const and equiv
inline constexpr uint32_t vector = 32;
inline constexpr uint32_t ordering = 64;
inline constexpr uint32_t atomic = 128;
inline constexpr uint32_t comparison = 256;
inline constexpr uint32_t nonull = 512;
inline constexpr uint32_t floating = ftz | rounding;
inline constexpr uint32_t memory = segment | access | vector;
inline constexpr uint32_t atomics = segment | access | ordering | atomic;
}  // namespace modifiers

// A row has a name, operands, types, source types and modifiers. The operands are one letter each:
//   D  the destination              V  a destination that _v2 to _v4 make a list
//   t  a source of the type         v  the same, or a list
//   s  a source of the source type  w  the same, or a list
//   u  a u32    c  a b1    n  a dimension    a  an address    l  a label    L  a list of labels
//   f  a function    F  a list of functions    A  a list of arguments
// An atomic operation's sources follow its address. The rows stand in groups, which start at abs
// (arithmetic), ld (memory), br (control) and workitemabsid (queries).
// heddle_NAME_b32 is the instruction NAME of a plugin.
// clang-format off
#define HEDDLE_HSAIL_OPERATIONS(ROW) \
  ROW(abs, "Dt", signs | floats, none, none) \
  ROW(neg, "Dt", signs | floats, none, none) \
  ROW(add, "Dtt", numbers, none, floating) \
  ROW(sub, "Dtt", numbers, none, floating) \
  ROW(mul, "Dtt", numbers, none, floating) \
  ROW(div, "Dtt", numbers, none, floating) \
  ROW(mad, "Dttt", numbers, none, floating) \
  ROW(min, "Dtt", numbers, none, ftz) \
  ROW(max, "Dtt", numbers, none, ftz) \
  ROW(rem, "Dtt", ints, none, none) \
  ROW(mulhi, "Dtt", ints, none, none) \
  ROW(carry, "Dtt", ints, none, none) \
  ROW(borrow, "Dtt", ints, none, none) \
  ROW(mul24, "Dtt", int32, none, none) \
  ROW(mul24hi, "Dtt", int32, none, none) \
  ROW(mad24, "Dttt", int32, none, none) \
  ROW(mad24hi, "Dttt", int32, none, none) \
  ROW(shl, "Dtu", ints, none, none) \
  ROW(shr, "Dtu", ints, none, none) \
  ROW(and_, "Dtt", b1 | bits, none, none) \
  ROW(or_, "Dtt", b1 | bits, none, none) \
  ROW(xor_, "Dtt", b1 | bits, none, none) \
  ROW(not_, "Dt", b1 | bits, none, none) \
  ROW(popcount, "Ds", u32, bits, none) \
  ROW(firstbit, "Ds", u32, ints, none) \
  ROW(lastbit, "Ds", u32, ints, none) \
  ROW(bitextract, "Dtuu", ints, none, none) \
  ROW(bitinsert, "Dttuu", ints, none, none) \
  ROW(bitmask, "Duu", bits, none, none) \
  ROW(bitrev, "Dt", bits, none, none) \
  ROW(bitselect, "Dttt", bits, none, none) \
  ROW(bitalign, "Dttu", b32, none, none) \
  ROW(bytealign, "Dttu", b32, none, none) \
  ROW(heddle, "Dttt", b32, none, none) \
  ROW(sad, "Dsst", u32, u32, none) \
  ROW(pack, "Dtsu", of(Type::u32x2), u32, none) \
  ROW(cmov, "Dctt", b1 | bits, none, none) \
  ROW(copysign, "Dtt", floats, none, none) \
  ROW(fma, "Dttt", floats, none, floating) \
  ROW(sqrt, "Dt", floats, none, floating) \
  ROW(fract, "Dt", floats, none, floating) \
  ROW(ceil, "Dt", floats, none, ftz) \
  ROW(floor, "Dt", floats, none, ftz) \
  ROW(rint, "Dt", floats, none, ftz) \
  ROW(trunc, "Dt", floats, none, ftz) \
  ROW(nfma, "Dttt", floats, none, none) \
  ROW(nrcp, "Dt", floats, none, none) \
  ROW(nrsqrt, "Dt", floats, none, none) \
  ROW(nsqrt, "Dt", floats, none, none) \
  ROW(nexp2, "Dt", f32, none, none) \
  ROW(nlog2, "Dt", f32, none, none) \
  ROW(nsin, "Dt", f32, none, none) \
  ROW(ncos, "Dt", f32, none, none) \
  ROW(class_, "Dsu", b1, floats, none) \
  ROW(cmp, "Dss", b1 | numbers, b1 | bits | numbers, comparison | ftz) \
  ROW(cvt, "Ds", b1 | stored, b1 | stored, floating) \
  ROW(mov, "Dt", b1 | bits | b128 | numbers, none, none) \
  ROW(combine, "Dw", b64 | b128, bits, vector) \
  ROW(expand, "Vs", bits, b64 | b128, vector) \
  ROW(ld, "Va", stored | b128, none, memory | width) \
  ROW(st, "va", stored | b128, none, memory) \
  ROW(atomic, "Da", bits | ints, none, atomics) \
  ROW(atomicnoret, "a", bits | ints, none, atomics) \
  ROW(debugtrap, "u", u32, none, none) \
  ROW(memfence, "", none, none, ordering) \
  ROW(lda, "Da", size, none, segment) \
  ROW(stof, "Ds", size, u32, segment | nonull) \
  ROW(ftos, "Ds", u32, size, segment | nonull) \
  ROW(segmentp, "Ds", b1, size, segment | nonull) \
  ROW(nullptr_, "D", size, none, segment) \
  ROW(br, "l", none, none, width) \
  ROW(cbr, "tl", b1, none, width) \
  ROW(sbr, "tL", size, none, width) \
  ROW(call, "fAA", none, none, width) \
  ROW(scall, "tAAF", size, none, width) \
  ROW(ret, "", none, none, none) \
  ROW(barrier, "", none, none, width) \
  ROW(wavebarrier, "", none, none, width) \
  ROW(nop, "", none, none, none) \
  ROW(workitemabsid, "Dn", size, none, none) \
  ROW(workitemid, "Dn", u32, none, none) \
  ROW(workgroupid, "Dn", u32, none, none) \
  ROW(workgroupsize, "Dn", u32, none, none) \
  ROW(currentworkgroupsize, "Dn", u32, none, none) \
  ROW(gridsize, "Dn", size, none, none) \
  ROW(gridgroups, "Dn", u32, none, none) \
  ROW(workitemflatabsid, "D", size, none, none) \
  ROW(workitemflatid, "D", u32, none, none) \
  ROW(currentworkitemflatid, "D", u32, none, none) \
  ROW(dim, "D", u32, none, none) \
  ROW(laneid, "D", u32, none, none) \
  ROW(kernargbaseptr, "D", size, none, none) \
  ROW(groupbaseptr, "D", u32, none, none) \
  ROW(clock, "D", u64, none, none) \
  ROW(activelanecount, "Ds", u32, b1, width) \
  ROW(activelaneid, "D", u32, none, width) \
  ROW(activelanemask, "Vs", b64, b1, vector | width) \
  ROW(activelanepermute, "Dtutc", b1 | bits | b128, none, width)
// clang-format on

enum class Operation : uint8_t {
#define HEDDLE_HSAIL_NAME(name, ...) name,
  HEDDLE_HSAIL_OPERATIONS(HEDDLE_HSAIL_NAME)
#undef HEDDLE_HSAIL_NAME
};

struct OperationRow {
  std::string_view name;
  std::string_view operands;
  uint32_t types;
  uint32_t source_types;
  uint32_t modifiers;
};

// Names that C++ reserves carry an underscore in the table.
constexpr std::string_view without_underscore(std::string_view name) {
  return name.substr(0, name.find('_'));
}

inline constexpr auto operation_table = std::to_array<OperationRow>({
#define HEDDLE_HSAIL_ROW(name, operands, type_set, source_type_set, modifier_set) \
  {without_underscore(#name), operands,                                           \
   [] {                                                                           \
     using namespace types;                                                       \
     return type_set;                                                             \
   }(),                                                                           \
   [] {                                                                           \
     using namespace types;                                                       \
     return source_type_set;                                                      \
   }(),                                                                           \
   [] {                                                                           \
     using namespace modifiers;                                                   \
     return modifier_set;                                                         \
   }()},
    HEDDLE_HSAIL_OPERATIONS(HEDDLE_HSAIL_ROW)
#undef HEDDLE_HSAIL_ROW
});

constexpr const OperationRow& row_of(Operation operation) {
  return operation_table[static_cast<size_t>(operation)];
}

}  // namespace heddle::hsail
