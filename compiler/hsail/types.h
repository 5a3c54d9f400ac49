// HSAIL's data types and memory segments.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace heddle::hsail {

// u32x2 is for `pack` alone. Those after it may appear only in `decl` lines.
// clang-format off
enum class Type : uint8_t {
  none, b1, b8, b16, b32, b64, b128, u8, u16, u32, u64, s8, s16, s32, s64, f16, f32, f64, u32x2,
  roimg, woimg, rwimg, samp, sig32, sig64,
};
inline constexpr auto type_names = std::to_array<std::string_view>({
  "", "b1", "b8", "b16", "b32", "b64", "b128", "u8", "u16", "u32", "u64", "s8", "s16", "s32", "s64",
  "f16", "f32", "f64", "u32x2", "roimg", "woimg", "rwimg", "samp", "sig32", "sig64",
});
inline constexpr auto type_widths = std::to_array<uint32_t>({
  0, 1, 8, 16, 32, 64, 128, 8, 16, 32, 64, 8, 16, 32, 64, 16, 32, 64, 64, 64, 64, 64, 64, 64, 64,
});
// clang-format on

enum class Segment : uint8_t { flat, global, readonly, kernarg, group, private_, spill, arg };
inline constexpr auto segment_names = std::to_array<std::string_view>(
    {"", "global", "readonly", "kernarg", "group", "private", "spill", "arg"});

// The enumerator that `names` spells as `word`.
template <typename Enum, size_t Count>
constexpr std::optional<Enum> named(const std::array<std::string_view, Count>& names,
                                    std::string_view word) {
  for (size_t index = 0; index < Count && !word.empty(); ++index) {
    if (names[index] == word) return static_cast<Enum>(index);
  }
  return std::nullopt;
}

constexpr std::string_view name_of(Type type) { return type_names[static_cast<size_t>(type)]; }
constexpr std::string_view name_of(Segment segment) {
  return segment_names[static_cast<size_t>(segment)];
}
constexpr uint32_t bits_of(Type type) { return type_widths[static_cast<size_t>(type)]; }
constexpr uint32_t bytes_of(Type type) { return (bits_of(type) + 7) / 8; }
constexpr uint32_t words_of(Type type) { return (bits_of(type) + 31) / 32; }
constexpr bool is_signed(Type type) { return type >= Type::s8 && type <= Type::s64; }
constexpr bool is_float(Type type) { return type >= Type::f16 && type <= Type::f64; }
constexpr bool is_untyped(Type type) { return type >= Type::b1 && type <= Type::b128; }

// The letter of the registers that hold the type.
constexpr char register_kind_of(Type type) {
  if (type == Type::b1) return 'c';
  if (bits_of(type) <= 32) return 's';
  return bits_of(type) == 64 ? 'd' : 'q';
}

}  // namespace heddle::hsail
