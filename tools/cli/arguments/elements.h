// Numbers as the command line spells them and as device memory holds them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "isa/code_object.h"

namespace heddle {

struct ElementType {
  ScalarType type;
  std::string_view name;   // As in zeros:f32:16.
  std::string_view numpy;  // As in a.astype("float32").
  char kind;               // 'u', 'i' or 'f', as in a .npy header.
  size_t bytes;
};

inline constexpr auto element_types = std::to_array<ElementType>({
    {ScalarType::u8, "u8", "uint8", 'u', 1},
    {ScalarType::u16, "u16", "uint16", 'u', 2},
    {ScalarType::u32, "u32", "uint32", 'u', 4},
    {ScalarType::u64, "u64", "uint64", 'u', 8},
    {ScalarType::i8, "i8", "int8", 'i', 1},
    {ScalarType::i16, "i16", "int16", 'i', 2},
    {ScalarType::i32, "i32", "int32", 'i', 4},
    {ScalarType::i64, "i64", "int64", 'i', 8},
    {ScalarType::f32, "f32", "float32", 'f', 4},
    {ScalarType::f16, "f16", "float16", 'f', 2},
    {ScalarType::f64, "f64", "float64", 'f', 8},
});

constexpr const ElementType& element_type(ScalarType type) {
  return element_types[static_cast<size_t>(type)];
}

// The content of a buffer. `shape` is NumPy's, with the last index fastest.
struct Array {
  ScalarType type = ScalarType::u8;
  std::vector<uint64_t> shape;
  std::vector<uint8_t> bytes;
};

// Decimal, or hexadecimal after 0x.
std::optional<uint64_t> parse_unsigned(std::string_view text);

// The number's bits, or nothing if the text is not a number that the type holds. A hexadecimal
// integer gives the bits themselves, so 0xFF is an i8.
std::optional<uint64_t> parse_element(std::string_view text, ScalarType type);

// The bits of the nearest number of a float type.
uint64_t float_element(double number, ScalarType type);
// What parse_element accepts, as in "an integer from 0 to 255".
std::string describe_element(ScalarType type);

// The first element of `bytes`. A float gets the fewest digits that read back to the same value.
std::string format_element(std::span<const uint8_t> bytes, ScalarType type);

void append_element(std::vector<uint8_t>& bytes, uint64_t bits, ScalarType type);

// The parts between separators, without the spaces round them.
std::vector<std::string_view> split(std::string_view text, char separator);

}  // namespace heddle
