// The formats of images. Kernels address and filter them in built-in code, over ordinary memory.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "isa/code_object.h"
#include "isa/image_layout.h"

namespace heddle {

// By OpenCL's numbers.
struct ImageFormat {
  uint32_t order;
  uint32_t type;
};

std::vector<ImageFormat> image_formats();
// For an array of 1, 2 or 4 channels. Nothing for another number, or a type of 64 bits.
std::optional<ImageFormat> image_format_for(uint64_t channels, ScalarType type);
// With no gaps between rows or slices. Nothing for a format that is not listed.
std::optional<ImageLayout> lay_out_image(ImageFormat format, const std::array<uint32_t, 3>& size);
// `colour` is four floats or four integers, whichever the format takes.
std::vector<uint8_t> encode_pixel(const ImageLayout& layout, const std::array<uint32_t, 4>& colour);

// The parameter after an image is its layout.
inline bool is_image(const Parameter& parameter) {
  return parameter.declaration.qualifiers.ends_with("_only");
}

}  // namespace heddle
