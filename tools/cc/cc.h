// `heddle cc`, which takes nvcc's place.
#pragma once

#include <string>
#include <vector>

namespace heddle {

// `words` follow the command's name.
void cc_command(const std::vector<std::string>& words, const std::string& version);

}  // namespace heddle
