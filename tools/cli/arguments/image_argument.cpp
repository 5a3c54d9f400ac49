#include "tools/cli/arguments/image_argument.h"

#include <cstring>

#include "host/driver/images.h"
#include "support/error.h"

namespace heddle {
namespace {

// With an array's layers.
size_t dimensions_of(const Parameter& parameter) {
  const std::string& type = parameter.declaration.type;
  const size_t own = type.starts_with("image3d") ? 3 : type.starts_with("image2d") ? 2 : 1;
  return own + (type.ends_with("_array_t") ? 1 : 0);
}

}  // namespace

std::string describe_image(const Parameter& parameter) {
  constexpr std::array shapes{"width", "height, width", "depth, height, width"};
  return fmt::format(
      "an image: a .npy file of shape ({0}), or ({0}, channels) with 1, 2 or 4 channels of at most "
      "32 bits",
      shapes.at(std::min<size_t>(dimensions_of(parameter), 3) - 1));
}

std::vector<uint8_t> layout_argument(const Parameter& parameter, const Array& pixels) {
  const size_t dimensions = std::min<size_t>(dimensions_of(parameter), 3);
  std::vector<uint64_t> shape = pixels.shape;
  if (shape.size() == dimensions) shape.push_back(1);
  std::optional<ImageLayout> layout;
  if (shape.size() == dimensions + 1 && !pixels.bytes.empty()) {
    std::array<uint32_t, 3> size{1, 1, 1};
    for (size_t d = 0; d < dimensions; ++d)
      size.at(d) = static_cast<uint32_t>(shape[dimensions - 1 - d]);
    if (const auto format = image_format_for(shape.back(), pixels.type))
      layout = lay_out_image(*format, size);
  }
  if (!layout) fail(Status::bad_input, "{} takes {}", parameter.name, describe_image(parameter));
  std::vector<uint8_t> bytes(sizeof *layout);
  std::memcpy(bytes.data(), &*layout, bytes.size());
  return bytes;
}

}  // namespace heddle
