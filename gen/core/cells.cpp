#include "gen/core/cells.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <sstream>
#include <stdexcept>

namespace heddle {
namespace {

// Where a cell's Verilog says that one of its control bits lies. The SP names its bits as in
// `TIMES_ONE = 5`, and the SFU as in `wire divide = control[5]` or `curve = control[22:20]`.
unsigned long place_of(Unit unit, std::string bit) {
  const bool is_sp = unit == Unit::sp;
  const std::string_view file = is_sp ? "heddle_sp_prepare.v" : "heddle_sfu_lane.v";
  const std::string_view text = std::ranges::find(cell_files(), file, &EmbeddedFile::name)->text;
  for (char& c : bit) c = is_sp ? static_cast<char>(std::toupper(c)) : c;
  const size_t start = text.find("// The bits of `control`");
  const std::string_view bits = text.substr(start, text.find("\n\n", start) - start);
  for (size_t at = 0; (at = bits.find(" " + bit + " ", at + 1)) != std::string_view::npos;) {
    const size_t equals = bits.find_first_not_of(' ', at + bit.size() + 1);
    if (bits[equals] != '=') continue;
    const size_t before = is_sp ? equals : bits.find_last_of("[:", bits.find(']', equals));
    return std::strtoul(&bits[before + 1], nullptr, 10);
  }
  throw std::logic_error(std::string(file) + " has no control bit " + bit);
}

}  // namespace

uint32_t control_word(const InstructionRow& row) {
  if (row.crosses_lanes || row.feature == Feature::plugin) return 0;
  if (row.controls.empty()) throw std::logic_error(std::string(row.mnemonic) + " has no controls");
  uint32_t word = 0;
  std::istringstream controls{std::string(row.controls)};
  for (std::string control; controls >> control;) {
    const size_t equals = control.find('=');
    const unsigned long value = equals == std::string::npos ? 1 : std::stoul(&control[equals + 1]);
    word |= static_cast<uint32_t>(value << place_of(row.unit, control.substr(0, equals)));
  }
  return word;
}

}  // namespace heddle
