// The core's instruction set: one row per instruction. The encoder, disassembler, emulator,
// generated decoder and reference page all read this table.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace heddle {

enum class Unit : uint8_t { sp, sfu, lsu, control };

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
enum class Feature : uint8_t { none, floating, native, atomics };

// A row's place is its opcode, so new rows go last. Floats are IEEE binary32, rounded to nearest
// even; every NaN result is `canonical_nan`.
// clang-format off
#define HEDDLE_INSTRUCTIONS(ROW) \
  ROW(mov_b32, sp, d_a, none, "d = a") \
  ROW(add_u32, sp, d_a_b, none, "d = a + b") \
  ROW(sub_u32, sp, d_a_b, none, "d = a - b") \
  ROW(mul_u32, sp, d_a_b, none, "d = low half of a × b") \
  ROW(mad_u32, sp, d_a_b_c, none, "d = low half of a × b + c") \
  ROW(mulhi_u32, sp, d_a_b, none, "d = high half of a × b") \
  ROW(mulhi_s32, sp, d_a_b, none, "d = high half of a × b") \
  ROW(min_u32, sp, d_a_b, none, "d = lesser of a and b") \
  ROW(min_s32, sp, d_a_b, none, "d = lesser of a and b") \
  ROW(max_u32, sp, d_a_b, none, "d = greater of a and b") \
  ROW(max_s32, sp, d_a_b, none, "d = greater of a and b") \
  ROW(and_b32, sp, d_a_b, none, "d = a and b") \
  ROW(or_b32, sp, d_a_b, none, "d = a or b") \
  ROW(xor_b32, sp, d_a_b, none, "d = a xor b") \
  ROW(shl_u32, sp, d_a_b, none, "d = a << (b mod 32)") \
  ROW(shr_u32, sp, d_a_b, none, "d = a >> (b mod 32)") \
  ROW(shr_s32, sp, d_a_b, none, "d = a >> (b mod 32), keeping the sign") \
  ROW(cmov_b32, sp, d_a_b_c, none, "d = b if a ≠ 0, else c") \
  ROW(cmp_eq_b32, sp, d_a_b, none, "d = 1 if a = b, else 0") \
  ROW(cmp_ne_b32, sp, d_a_b, none, "d = 1 if a ≠ b, else 0") \
  ROW(cmp_lt_u32, sp, d_a_b, none, "d = 1 if a < b, else 0") \
  ROW(cmp_le_u32, sp, d_a_b, none, "d = 1 if a ≤ b, else 0") \
  ROW(cmp_lt_s32, sp, d_a_b, none, "d = 1 if a < b, else 0") \
  ROW(cmp_le_s32, sp, d_a_b, none, "d = 1 if a ≤ b, else 0") \
  ROW(clock_u32, sp, d, none, "d = low half of the cycle count") \
  ROW(clockhi_u32, sp, d, none, "d = high half of the cycle count") \
  ROW(add_f32, sp, d_a_b, floating, "d = a + b") \
  ROW(sub_f32, sp, d_a_b, floating, "d = a - b") \
  ROW(mul_f32, sp, d_a_b, floating, "d = a × b") \
  ROW(fma_f32, sp, d_a_b_c, floating, "d = a × b + c, rounded once") \
  ROW(min_f32, sp, d_a_b, floating, "d = lesser; -0 < +0; a lone NaN loses") \
  ROW(max_f32, sp, d_a_b, floating, "d = greater; -0 < +0; a lone NaN loses") \
  ROW(cmp_eq_f32, sp, d_a_b, floating, "d = 1 if a = b") \
  ROW(cmp_ne_f32, sp, d_a_b, floating, "d = 1 if a < b or a > b") \
  ROW(cmp_lt_f32, sp, d_a_b, floating, "d = 1 if a < b") \
  ROW(cmp_le_f32, sp, d_a_b, floating, "d = 1 if a ≤ b") \
  ROW(cmp_equ_f32, sp, d_a_b, floating, "d = 1 if a = b or unordered") \
  ROW(cmp_neu_f32, sp, d_a_b, floating, "d = 1 if a ≠ b or unordered") \
  ROW(cmp_ltu_f32, sp, d_a_b, floating, "d = 1 if a < b or unordered") \
  ROW(cmp_leu_f32, sp, d_a_b, floating, "d = 1 if a ≤ b or unordered") \
  ROW(cmp_num_f32, sp, d_a_b, floating, "d = 1 if neither is NaN") \
  ROW(cmp_nan_f32, sp, d_a_b, floating, "d = 1 if either is NaN") \
  ROW(div_u32, sfu, d_a_b, none, "d = a / b; all ones if b = 0") \
  ROW(div_s32, sfu, d_a_b, none, "d = a / b toward 0, wrapping; -1 if b = 0") \
  ROW(rem_u32, sfu, d_a_b, none, "d = a mod b; a if b = 0") \
  ROW(rem_s32, sfu, d_a_b, none, "d = a - b × div_s32(a, b)") \
  ROW(popcount_b32, sfu, d_a, none, "d = number of ones in a") \
  ROW(firstbit_u32, sfu, d_a, none, "d = leading zeros of a; -1 if a = 0") \
  ROW(bitrev_b32, sfu, d_a, none, "d = a with its bits reversed") \
  ROW(activelanepermute_b32, sfu, d_a_b, none, "d = a of lane (b mod lanes); 0 if inactive") \
  ROW(activelanemask_b32, sfu, d_a, none, "d = active lanes 0-31 whose a ≠ 0") \
  ROW(activelanemaskhi_b32, sfu, d_a, none, "d = active lanes 32-63 whose a ≠ 0") \
  ROW(div_f32, sfu, d_a_b, floating, "d = a / b") \
  ROW(sqrt_f32, sfu, d_a, floating, "d = √a") \
  ROW(cvt_f32_u32, sfu, d_a, floating, "d = a as the nearest float") \
  ROW(cvt_f32_s32, sfu, d_a, floating, "d = a as the nearest float") \
  ROW(cvt_neari_sat_u32_f32, sfu, d_a, floating, "d = a rounded to nearest even, clamped; NaN is 0") \
  ROW(cvt_zeroi_sat_u32_f32, sfu, d_a, floating, "d = a rounded toward 0, clamped; NaN is 0") \
  ROW(cvt_upi_sat_u32_f32, sfu, d_a, floating, "d = a rounded up, clamped; NaN is 0") \
  ROW(cvt_downi_sat_u32_f32, sfu, d_a, floating, "d = a rounded down, clamped; NaN is 0") \
  ROW(cvt_neari_sat_s32_f32, sfu, d_a, floating, "d = a rounded to nearest even, clamped; NaN is 0") \
  ROW(cvt_zeroi_sat_s32_f32, sfu, d_a, floating, "d = a rounded toward 0, clamped; NaN is 0") \
  ROW(cvt_upi_sat_s32_f32, sfu, d_a, floating, "d = a rounded up, clamped; NaN is 0") \
  ROW(cvt_downi_sat_s32_f32, sfu, d_a, floating, "d = a rounded down, clamped; NaN is 0") \
  ROW(rint_f32, sfu, d_a, floating, "d = a rounded to nearest even") \
  ROW(trunc_f32, sfu, d_a, floating, "d = a rounded toward 0") \
  ROW(ceil_f32, sfu, d_a, floating, "d = a rounded up") \
  ROW(floor_f32, sfu, d_a, floating, "d = a rounded down") \
  ROW(nrcp_f32, sfu, d_a, native, "d ≈ 1 / a") \
  ROW(nrsqrt_f32, sfu, d_a, native, "d ≈ 1 / √a") \
  ROW(nsqrt_f32, sfu, d_a, native, "d ≈ √a") \
  ROW(nexp2_f32, sfu, d_a, native, "d ≈ 2 to the power a") \
  ROW(nlog2_f32, sfu, d_a, native, "d ≈ log2 a") \
  ROW(nsinturn_f32, sfu, d_a, native, "d ≈ sin 2πa") \
  ROW(ncosturn_f32, sfu, d_a, native, "d ≈ cos 2πa") \
  ROW(ld_u8, lsu, load, none, "d = byte") \
  ROW(ld_s8, lsu, load, none, "d = byte, sign-extended") \
  ROW(ld_u16, lsu, load, none, "d = halfword") \
  ROW(ld_s16, lsu, load, none, "d = halfword, sign-extended") \
  ROW(ld_u32, lsu, load, none, "d = word") \
  ROW(st_u8, lsu, store, none, "byte = b") \
  ROW(st_u16, lsu, store, none, "halfword = b") \
  ROW(st_u32, lsu, store, none, "word = b") \
  ROW(atomic_add_u32, lsu, atomic, atomics, "d = old; word = old + b") \
  ROW(atomic_sub_u32, lsu, atomic, atomics, "d = old; word = old - b") \
  ROW(atomic_and_b32, lsu, atomic, atomics, "d = old; word = old and b") \
  ROW(atomic_or_b32, lsu, atomic, atomics, "d = old; word = old or b") \
  ROW(atomic_xor_b32, lsu, atomic, atomics, "d = old; word = old xor b") \
  ROW(atomic_min_u32, lsu, atomic, atomics, "d = old; word = lesser of old and b") \
  ROW(atomic_min_s32, lsu, atomic, atomics, "d = old; word = lesser of old and b") \
  ROW(atomic_max_u32, lsu, atomic, atomics, "d = old; word = greater of old and b") \
  ROW(atomic_max_s32, lsu, atomic, atomics, "d = old; word = greater of old and b") \
  ROW(atomic_exch_b32, lsu, atomic, atomics, "d = old; word = b") \
  ROW(atomic_wrapinc_u32, lsu, atomic, atomics, "d = old; word = 0 if old ≥ b, else old + 1") \
  ROW(atomic_wrapdec_u32, lsu, atomic, atomics, "d = old; word = b if old = 0 or old > b, else old - 1") \
  ROW(atomic_cas_b32, lsu, compare_swap, atomics, "d = old; word = c if old = b") \
  ROW(memfence_screl, lsu, bare, none, "waits until memory has answered every access") \
  ROW(memfence_scacq, lsu, bare, none, "as memfence_screl, then empties the L1") \
  ROW(br, control, jump, none, "goes to the target") \
  ROW(cbr, control, branch, none, "lanes whose a ≠ 0 go to the target") \
  ROW(cbrz, control, branch, none, "lanes whose a = 0 go to the target") \
  ROW(barrier, control, bare, none, "waits for the rest of the work-group") \
  ROW(ret, control, bare, none, "ends the active lanes")
// clang-format on

// Opcode 0 is illegal, so that running into zeroed memory faults.
enum class Opcode : uint8_t {
  illegal,
#define HEDDLE_OPCODE(name, ...) name,
  HEDDLE_INSTRUCTIONS(HEDDLE_OPCODE)
#undef HEDDLE_OPCODE
};

inline constexpr uint32_t canonical_nan = 0x7FC00000;

struct InstructionRow {
  Opcode opcode;
  std::string_view mnemonic;
  Unit unit;
  Form form;
  Feature feature;
  std::string_view meaning;

  [[nodiscard]] constexpr bool is_atomic() const {
    return form == Form::atomic || form == Form::compare_swap;
  }
  [[nodiscard]] constexpr bool accesses_memory() const {
    return form == Form::load || form == Form::store || is_atomic();
  }
  [[nodiscard]] constexpr bool writes_register() const {
    return unit != Unit::control && form != Form::bare && form != Form::store;
  }
  // The sources are always the first so many of a, b and c.
  [[nodiscard]] constexpr int sources() const {
    if (form == Form::d_a || form == Form::load || form == Form::branch) return 1;
    if (form == Form::d_a_b || form == Form::store || form == Form::atomic) return 2;
    return form == Form::d_a_b_c || form == Form::compare_swap ? 3 : 0;
  }
  [[nodiscard]] constexpr int access_bytes() const {
    if (mnemonic.ends_with("8")) return 1;
    return mnemonic.ends_with("16") ? 2 : 4;
  }
};

inline constexpr auto instruction_table = std::to_array<InstructionRow>({
#define HEDDLE_ROW(name, unit, form, feature, meaning) \
  {Opcode::name, #name, Unit::unit, Form::form, Feature::feature, meaning},
    HEDDLE_INSTRUCTIONS(HEDDLE_ROW)
#undef HEDDLE_ROW
});

// `opcode` must not be `illegal`.
constexpr const InstructionRow& row_of(Opcode opcode) {
  return instruction_table[static_cast<size_t>(opcode) - 1];
}

}  // namespace heddle
