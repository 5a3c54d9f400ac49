// Numbers as text, as spreadsheets and numpy.savetxt write them: a row on each line.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "tools/cli/arguments/elements.h"

namespace heddle {

// Whether the name ends in .csv, .tsv or .txt.
bool is_table_name(const std::filesystem::path& name);

// Whether the bytes are some printable text and nothing else.
bool is_printable(std::string_view bytes);

struct Table {
  Array array;
  bool has_heading = false;  // Its first row holds names, and is left out.
};

// Text that can be read in more than one way is bad input, with the line and the cause.
Table parse_table(std::string_view text, ScalarType type, const std::filesystem::path& name);

// The last dimension makes a row, unless it is the only one.
std::string to_table(const Array& array, const std::filesystem::path& name);

}  // namespace heddle
