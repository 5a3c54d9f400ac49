#pragma once

#include <string>

namespace heddle::icd {

// A program reads its kernels itself and hands over only their text. If inputs are being logged,
// this notes the files that it came from: those near the program whose whole text it contains.
void note_source_files(const std::string& source);

}  // namespace heddle::icd
