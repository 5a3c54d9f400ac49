// The core's instruction set: one row per instruction. The encoder, disassembler, emulator,
// generated decoder and reference page all read this table.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace heddle {

enum class Unit : uint8_t { sp, sfu, lsu, control, dp };

// Which operands an instruction has. Memory is addressed by a + offset.
enum class Form : uint8_t {
  bare,
  d,
  d_a,
  d_a_b,
  d_a_b_c,
  load,          // d, [a + offset]
  store,         // b, [a + offset]
  atomic,        // d, [a + offset], b
  compare_swap,  // d, [a], b, c
  jump,          // target
  branch,        // a, target, reconvergence point
};

// Hardware that a configuration may leave out. The native functions also need `floating`.
enum class Feature : uint8_t { none, floating, native, atomics, plugin, doubles, vectors };

// A row's place is its opcode, so new rows go last. Floats are IEEE binary32, rounded to nearest
// even; every NaN result is `canonical_nan`. After the name, unit, form and feature, a row has:
//   - its effect, in words;
//   - its controls: for the SP and the SFU, the bits of the cell's `control` input that it sets, by
//     their names in rtl/. Data are words unless it says `byte`, `halfword`, `pair` or `quad`;
//   - its meaning for the emulator, in the terms of isa/emulator/arithmetic.cpp.
// A double or a vector lies in a *tuple*: 2 or 4 registers, low word first, whose first number is a
// multiple of their count.
// clang-format off
#define HEDDLE_INSTRUCTIONS(ROW) \
  ROW(mov_b32, sp, d_a, none, "d = a", "times_one", LANE1(u32, a)) \
  ROW(add_u32, sp, d_a_b, none, "d = a + b", "times_one plus_b", LANE2(u32, a + b)) \
  ROW(sub_u32, sp, d_a_b, none, "d = a - b", "times_one plus_b subtract", LANE2(u32, a - b)) \
  ROW(mul_u32, sp, d_a_b, none, "d = low half of a × b", "times_b", LANE2(u32, a * b)) \
  ROW(mad_u32, sp, d_a_b_c, none, "d = low half of a × b + c", "times_b plus_c", LANE3(u32, a * b + c)) \
  ROW(mulhi_u32, sp, d_a_b, none, "d = high half of a × b", "times_b high_half", LANE2(u32, (uint64_t{a} * b) >> 32)) \
  ROW(mulhi_s32, sp, d_a_b, none, "d = high half of a × b", "times_b high_half signed", LANE2(s32, (int64_t{a} * b) >> 32)) \
  ROW(min_u32, sp, d_a_b, none, "d = lesser of a and b", "choose if_less", LANE2(u32, std::min(a, b))) \
  ROW(min_s32, sp, d_a_b, none, "d = lesser of a and b", "choose if_less signed", LANE2(s32, std::min(a, b))) \
  ROW(max_u32, sp, d_a_b, none, "d = greater of a and b", "choose if_greater", LANE2(u32, std::max(a, b))) \
  ROW(max_s32, sp, d_a_b, none, "d = greater of a and b", "choose if_greater signed", LANE2(s32, std::max(a, b))) \
  ROW(and_b32, sp, d_a_b, none, "d = a and b", "plus_b bitwise=1", LANE2(u32, a & b)) \
  ROW(or_b32, sp, d_a_b, none, "d = a or b", "plus_b bitwise=2", LANE2(u32, a | b)) \
  ROW(xor_b32, sp, d_a_b, none, "d = a xor b", "plus_b bitwise=3", LANE2(u32, a ^ b)) \
  ROW(shl_u32, sp, d_a_b, none, "d = a << (b mod 32)", "shift_left", LANE2(u32, a << (b & 31))) \
  ROW(shr_u32, sp, d_a_b, none, "d = a >> (b mod 32)", "shift_right high_half", LANE2(u32, a >> (b & 31))) \
  ROW(shr_s32, sp, d_a_b, none, "d = a >> (b mod 32), keeping the sign", "shift_right high_half signed", LANE2(s32, a >> (b & 31))) \
  ROW(cmov_b32, sp, d_a_b_c, none, "d = b if a ≠ 0, else c", "move_if", LANE3(u32, a != 0 ? b : c)) \
  ROW(cmp_eq_b32, sp, d_a_b, none, "d = 1 if a = b, else 0", "compare if_equal", LANE2(u32, a == b)) \
  ROW(cmp_ne_b32, sp, d_a_b, none, "d = 1 if a ≠ b, else 0", "compare if_less if_greater", LANE2(u32, a != b)) \
  ROW(cmp_lt_u32, sp, d_a_b, none, "d = 1 if a < b, else 0", "compare if_less", LANE2(u32, a < b)) \
  ROW(cmp_le_u32, sp, d_a_b, none, "d = 1 if a ≤ b, else 0", "compare if_less if_equal", LANE2(u32, a <= b)) \
  ROW(cmp_lt_s32, sp, d_a_b, none, "d = 1 if a < b, else 0", "compare if_less signed", LANE2(s32, a < b)) \
  ROW(cmp_le_s32, sp, d_a_b, none, "d = 1 if a ≤ b, else 0", "compare if_less if_equal signed", LANE2(s32, a <= b)) \
  ROW(clock_u32, sp, d, none, "d = low half of the cycle count", "times_one", WARP(lanes.broadcast(operands.clock))) \
  ROW(clockhi_u32, sp, d, none, "d = high half of the cycle count", "times_one", WARP(lanes.broadcast(operands.clock >> 32))) \
  ROW(add_f32, sp, d_a_b, floating, "d = a + b", "floating times_one plus_b", LANE2(float, a + b)) \
  ROW(sub_f32, sp, d_a_b, floating, "d = a - b", "floating times_one plus_b subtract", LANE2(float, a - b)) \
  ROW(mul_f32, sp, d_a_b, floating, "d = a × b", "floating times_b", LANE2(float, a * b)) \
  ROW(fma_f32, sp, d_a_b_c, floating, "d = a × b + c, rounded once", "floating times_b plus_c", LANE3(float, std::fma(a, b, c))) \
  ROW(min_f32, sp, d_a_b, floating, "d = lesser; -0 < +0; a lone NaN loses", "choose float_order if_less", LANE2(float, lesser(a, b))) \
  ROW(max_f32, sp, d_a_b, floating, "d = greater; -0 < +0; a lone NaN loses", "choose float_order if_greater", LANE2(float, -lesser(-a, -b))) \
  ROW(cmp_eq_f32, sp, d_a_b, floating, "d = 1 if a = b", "compare float_order if_equal", LANE2(float, a == b)) \
  ROW(cmp_ne_f32, sp, d_a_b, floating, "d = 1 if a < b or a > b", "compare float_order if_less if_greater", LANE2(float, std::islessgreater(a, b))) \
  ROW(cmp_lt_f32, sp, d_a_b, floating, "d = 1 if a < b", "compare float_order if_less", LANE2(float, a < b)) \
  ROW(cmp_le_f32, sp, d_a_b, floating, "d = 1 if a ≤ b", "compare float_order if_less if_equal", LANE2(float, a <= b)) \
  ROW(cmp_equ_f32, sp, d_a_b, floating, "d = 1 if a = b or unordered", "compare float_order if_unordered if_equal", LANE2(float, !std::islessgreater(a, b))) \
  ROW(cmp_neu_f32, sp, d_a_b, floating, "d = 1 if a ≠ b or unordered", "compare float_order if_unordered if_less if_greater", LANE2(float, a != b)) \
  ROW(cmp_ltu_f32, sp, d_a_b, floating, "d = 1 if a < b or unordered", "compare float_order if_unordered if_less", LANE2(float, !(a >= b))) \
  ROW(cmp_leu_f32, sp, d_a_b, floating, "d = 1 if a ≤ b or unordered", "compare float_order if_unordered if_less if_equal", LANE2(float, !(a > b))) \
  ROW(cmp_num_f32, sp, d_a_b, floating, "d = 1 if neither is NaN", "compare float_order if_less if_equal if_greater", LANE2(float, !std::isunordered(a, b))) \
  ROW(cmp_nan_f32, sp, d_a_b, floating, "d = 1 if either is NaN", "compare float_order if_unordered", LANE2(float, std::isunordered(a, b))) \
  ROW(div_u32, sfu, d_a_b, none, "d = a / b; all ones if b = 0", "iterate divide", LANE2(u32, b == 0 ? ~0U : a / b)) \
  ROW(div_s32, sfu, d_a_b, none, "d = a / b toward 0, wrapping; -1 if b = 0", "iterate divide is_signed", LANE2(s32, b == 0 ? -1 : int64_t{a} / b)) \
  ROW(rem_u32, sfu, d_a_b, none, "d = a mod b; a if b = 0", "iterate divide want_rest", LANE2(u32, b == 0 ? a : a % b)) \
  ROW(rem_s32, sfu, d_a_b, none, "d = a - b × div_s32(a, b)", "iterate divide want_rest is_signed", LANE2(s32, b == 0 ? a : int64_t{a} % b)) \
  ROW(popcount_b32, sfu, d_a, none, "d = number of ones in a", "count_ones", LANE1(u32, std::popcount(a))) \
  ROW(firstbit_u32, sfu, d_a, none, "d = leading zeros of a; -1 if a = 0", "count_zeros", LANE1(u32, a == 0 ? -1 : std::countl_zero(a))) \
  ROW(bitrev_b32, sfu, d_a, none, "d = a with its bits reversed", "reverse", LANE1(u32, reversed(a))) \
  ROW(activelanepermute_b32, sfu, d_a_b, none, "d = a of lane (b mod lanes); 0 if inactive", "crosses_lanes", WARP(permute(operands, results))) \
  ROW(activelanemask_b32, sfu, d_a, none, "d = active lanes 0-31 whose a ≠ 0", "crosses_lanes", WARP(lanes.broadcast(ballot(operands)))) \
  ROW(activelanemaskhi_b32, sfu, d_a, none, "d = active lanes 32-63 whose a ≠ 0", "crosses_lanes", WARP(lanes.broadcast(ballot(operands) >> 32))) \
  ROW(div_f32, sfu, d_a_b, floating, "d = a / b", "float_source float_result normalise iterate divide", LANE2(float, a / b)) \
  ROW(sqrt_f32, sfu, d_a, floating, "d = √a", "float_source float_result normalise iterate root", LANE1(float, std::sqrt(a))) \
  ROW(cvt_f32_u32, sfu, d_a, floating, "d = a as the nearest float", "float_result", LANE1(u32, static_cast<float>(a))) \
  ROW(cvt_f32_s32, sfu, d_a, floating, "d = a as the nearest float", "float_result is_signed", LANE1(s32, static_cast<float>(a))) \
  ROW(cvt_neari_sat_u32_f32, sfu, d_a, floating, "d = a rounded to nearest even, clamped; NaN is 0", "float_source round_nearest", LANE1(float, saturated<u32>(std::nearbyint(a)))) \
  ROW(cvt_zeroi_sat_u32_f32, sfu, d_a, floating, "d = a rounded toward 0, clamped; NaN is 0", "float_source", LANE1(float, saturated<u32>(std::trunc(a)))) \
  ROW(cvt_upi_sat_u32_f32, sfu, d_a, floating, "d = a rounded up, clamped; NaN is 0", "float_source round_up", LANE1(float, saturated<u32>(std::ceil(a)))) \
  ROW(cvt_downi_sat_u32_f32, sfu, d_a, floating, "d = a rounded down, clamped; NaN is 0", "float_source round_down", LANE1(float, saturated<u32>(std::floor(a)))) \
  ROW(cvt_neari_sat_s32_f32, sfu, d_a, floating, "d = a rounded to nearest even, clamped; NaN is 0", "float_source is_signed round_nearest", LANE1(float, saturated<s32>(std::nearbyint(a)))) \
  ROW(cvt_zeroi_sat_s32_f32, sfu, d_a, floating, "d = a rounded toward 0, clamped; NaN is 0", "float_source is_signed", LANE1(float, saturated<s32>(std::trunc(a)))) \
  ROW(cvt_upi_sat_s32_f32, sfu, d_a, floating, "d = a rounded up, clamped; NaN is 0", "float_source is_signed round_up", LANE1(float, saturated<s32>(std::ceil(a)))) \
  ROW(cvt_downi_sat_s32_f32, sfu, d_a, floating, "d = a rounded down, clamped; NaN is 0", "float_source is_signed round_down", LANE1(float, saturated<s32>(std::floor(a)))) \
  ROW(rint_f32, sfu, d_a, floating, "d = a rounded to nearest even", "float_source float_result round_nearest", LANE1(float, std::nearbyint(a))) \
  ROW(trunc_f32, sfu, d_a, floating, "d = a rounded toward 0", "float_source float_result", LANE1(float, std::trunc(a))) \
  ROW(ceil_f32, sfu, d_a, floating, "d = a rounded up", "float_source float_result round_up", LANE1(float, std::ceil(a))) \
  ROW(floor_f32, sfu, d_a, floating, "d = a rounded down", "float_source float_result round_down", LANE1(float, std::floor(a))) \
  ROW(nrcp_f32, sfu, d_a, native, "d ≈ 1 / a", "float_source float_result native curve=4 normalise falling", NATIVE) \
  ROW(nrsqrt_f32, sfu, d_a, native, "d ≈ 1 / √a", "float_source float_result native curve=2 normalise root falling", NATIVE) \
  ROW(nsqrt_f32, sfu, d_a, native, "d ≈ √a", "float_source float_result native curve=0 normalise root", NATIVE) \
  ROW(nexp2_f32, sfu, d_a, native, "d ≈ 2 to the power a", "float_source float_result native curve=5 exponential falling", NATIVE) \
  ROW(nlog2_f32, sfu, d_a, native, "d ≈ log2 a", "float_source float_result native curve=6 normalise logarithm", NATIVE) \
  ROW(nsinturn_f32, sfu, d_a, native, "d ≈ sin 2πa", "float_source float_result native curve=7 circular", NATIVE) \
  ROW(ncosturn_f32, sfu, d_a, native, "d ≈ cos 2πa", "float_source float_result native curve=7 circular cosine", NATIVE) \
  ROW(ld_u8, lsu, load, none, "d = byte", "byte", OTHER) \
  ROW(ld_s8, lsu, load, none, "d = byte, sign-extended", "byte signed", OTHER) \
  ROW(ld_u16, lsu, load, none, "d = halfword", "halfword", OTHER) \
  ROW(ld_s16, lsu, load, none, "d = halfword, sign-extended", "halfword signed", OTHER) \
  ROW(ld_u32, lsu, load, none, "d = word", "", OTHER) \
  ROW(st_u8, lsu, store, none, "byte = b", "byte", OTHER) \
  ROW(st_u16, lsu, store, none, "halfword = b", "halfword", OTHER) \
  ROW(st_u32, lsu, store, none, "word = b", "", OTHER) \
  ROW(atomic_add_u32, lsu, atomic, atomics, "d = old; word = old + b", "", UPDATE(old + b)) \
  ROW(atomic_sub_u32, lsu, atomic, atomics, "d = old; word = old - b", "", UPDATE(old - b)) \
  ROW(atomic_and_b32, lsu, atomic, atomics, "d = old; word = old and b", "", UPDATE(old & b)) \
  ROW(atomic_or_b32, lsu, atomic, atomics, "d = old; word = old or b", "", UPDATE(old | b)) \
  ROW(atomic_xor_b32, lsu, atomic, atomics, "d = old; word = old xor b", "", UPDATE(old ^ b)) \
  ROW(atomic_min_u32, lsu, atomic, atomics, "d = old; word = lesser of old and b", "", UPDATE(std::min(old, b))) \
  ROW(atomic_min_s32, lsu, atomic, atomics, "d = old; word = lesser of old and b", "", UPDATE(signed_less ? b : old)) \
  ROW(atomic_max_u32, lsu, atomic, atomics, "d = old; word = greater of old and b", "", UPDATE(std::max(old, b))) \
  ROW(atomic_max_s32, lsu, atomic, atomics, "d = old; word = greater of old and b", "", UPDATE(signed_less ? old : b)) \
  ROW(atomic_exch_b32, lsu, atomic, atomics, "d = old; word = b", "", UPDATE(b)) \
  ROW(atomic_wrapinc_u32, lsu, atomic, atomics, "d = old; word = 0 if old ≥ b, else old + 1", "", UPDATE(old >= b ? 0 : old + 1)) \
  ROW(atomic_wrapdec_u32, lsu, atomic, atomics, "d = old; word = b if old = 0 or old > b, else old - 1", "", UPDATE(old == 0 || old > b ? b : old - 1)) \
  ROW(atomic_cas_b32, lsu, compare_swap, atomics, "d = old; word = c if old = b", "", UPDATE(old == b ? c : old)) \
  ROW(memfence_screl, lsu, bare, none, "waits until memory has answered every access", "", OTHER) \
  ROW(memfence_scacq, lsu, bare, none, "as memfence_screl, then empties the L1", "", OTHER) \
  ROW(br, control, jump, none, "goes to the target", "", OTHER) \
  ROW(cbr, control, branch, none, "lanes whose a ≠ 0 go to the target", "", OTHER) \
  ROW(cbrz, control, branch, none, "lanes whose a = 0 go to the target", "", OTHER) \
  ROW(barrier, control, bare, none, "waits for the rest of the work-group", "", OTHER) \
  ROW(ret, control, bare, none, "ends the active lanes", "", OTHER) \
  ROW(ld_v2_u32, lsu, load, vectors, "d = 2 words", "pair", OTHER) \
  ROW(ld_v4_u32, lsu, load, vectors, "d = 4 words", "quad", OTHER) \
  ROW(st_v2_u32, lsu, store, vectors, "2 words = b", "pair", OTHER) \
  ROW(st_v4_u32, lsu, store, vectors, "4 words = b", "quad", OTHER) \
  ROW(add_f64, dp, d_a_b, doubles, "d = a + b", "pair", DOUBLE(a + b)) \
  ROW(sub_f64, dp, d_a_b, doubles, "d = a - b", "pair", DOUBLE(a - b)) \
  ROW(mul_f64, dp, d_a_b, doubles, "d = a × b", "pair", DOUBLE(a * b)) \
  ROW(fma_f64, dp, d_a_b_c, doubles, "d = a × b + c, rounded once", "pair", DOUBLE(std::fma(a, b, c)))
// clang-format on

// Opcode 0 is illegal, so that running into zeroed memory faults.
enum class Opcode : uint8_t {
  illegal,
#define HEDDLE_OPCODE(name, ...) name,
  HEDDLE_INSTRUCTIONS(HEDDLE_OPCODE)
#undef HEDDLE_OPCODE
};

inline constexpr uint32_t canonical_nan = 0x7FC00000;
inline constexpr uint64_t canonical_double_nan = 0x7FF8000000000000;
inline constexpr size_t max_tuple_words = 4;

// The table's opcodes end before these.
inline constexpr size_t first_plugin_opcode = 112;
inline constexpr size_t max_plugin_instructions = 16;

struct InstructionRow {
  Opcode opcode = Opcode::illegal;
  std::string_view mnemonic{};
  Unit unit = Unit::control;
  Form form = Form::bare;
  Feature feature = Feature::none;
  std::string_view meaning{};
  std::string_view controls{};
  uint8_t words = controls == "pair" ? 2 : controls == "quad" ? 4 : 1;  // Of its result or data.
  int access_bytes = controls.starts_with("byte")       ? 1
                     : controls.starts_with("halfword") ? 2
                                                        : 4 * words;
  bool extends_sign = form == Form::load && controls.ends_with("signed");
  bool crosses_lanes = controls == "crosses_lanes";

  [[nodiscard]] constexpr bool is_atomic() const {
    return form == Form::atomic || form == Form::compare_swap;
  }
  [[nodiscard]] constexpr bool accesses_memory() const {
    return form == Form::load || form == Form::store || is_atomic();
  }
  [[nodiscard]] constexpr bool writes_register() const {
    return unit != Unit::control && form != Form::bare && form != Form::store;
  }
  // An address is one word, and so is a source that it does not have.
  [[nodiscard]] constexpr uint8_t words_of(size_t source) const {
    return static_cast<int>(source) >= sources() || (unit == Unit::lsu && source == 0) ? 1 : words;
  }
  // The sources are always the first so many of a, b and c.
  [[nodiscard]] constexpr int sources() const {
    if (form == Form::d_a || form == Form::load || form == Form::branch) return 1;
    if (form == Form::d_a_b || form == Form::store || form == Form::atomic) return 2;
    return form == Form::d_a_b_c || form == Form::compare_swap ? 3 : 0;
  }
};

inline constexpr auto instruction_table = std::to_array<InstructionRow>({
#define HEDDLE_ROW(name, unit, form, feature, meaning, controls, ...) \
  {Opcode::name, #name, Unit::unit, Form::form, Feature::feature, meaning, controls},
    HEDDLE_INSTRUCTIONS(HEDDLE_ROW)
#undef HEDDLE_ROW
});

static_assert(instruction_table.size() < first_plugin_opcode);

// Null unless a plugin has declared the opcode.
const InstructionRow* plugin_row(Opcode opcode);

// `opcode` must not be `illegal`.
constexpr const InstructionRow& row_of(Opcode opcode) {
  const size_t place = static_cast<size_t>(opcode) - 1;
  return place < instruction_table.size() ? instruction_table[place] : *plugin_row(opcode);
}

}  // namespace heddle
