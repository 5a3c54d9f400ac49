#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "gen/links/shape.h"

namespace heddle::gen {

// An <svg> element. Each box links to the anchor that has its module's name.
std::string block_diagram(const Shape& s);

// As in "1 lane" and "16,384 lanes".
std::string counted(int64_t count, std::string_view noun);
// As in "256 B" and "1.5 KiB".
std::string byte_size(int64_t bytes);

}  // namespace heddle::gen
