#include "tools/cli/arguments/table.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <utility>

#include "support/error.h"
#include "support/files.h"

namespace heddle {
namespace {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
constexpr std::string_view blanks = " \t";

using Cells = std::vector<std::string_view>;

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

// Calls visit(number, line) on each line that is no comment.
template <typename Visit>
void for_each_line(std::string_view text, Visit visit) {
  for (size_t number = 1; !text.empty(); ++number) {
    const size_t end = std::min(text.find_first_of("\r\n"), text.size());
    const std::string_view line = text.substr(0, end);
    // Python's csv module ends lines with two returns on Windows.
    const size_t feed = text.find_first_not_of('\r', end);
    const bool has_feed = feed != std::string_view::npos && text[feed] == '\n';
    text.remove_prefix(has_feed ? feed + 1 : std::min(end + 1, text.size()));
    // A spreadsheet's errors, such as #N/A, look like comments.
    const std::string_view start = trimmed(line);
    const bool is_error = start.starts_with("#N/A") || start.starts_with("#DIV/0!") ||
                          start.starts_with("#VALUE!") || start.starts_with("#REF!") ||
                          start.starts_with("#NUM!") || start.starts_with("#NAME?");
    if (!start.starts_with('#') || is_error) visit(number, line);
  }
}

// `separator` is a space for any run of blanks. Empty cells at the end are dropped.
Cells cells_of(std::string_view line, char separator) {
  if (separator == ' ') line = trimmed(line);
  Cells cells;
  bool quoted = false;
  for (size_t start = 0, end = 0; end <= line.size(); ++end) {
    if (end < line.size()) {
      quoted = quoted != (line[end] == '"');
      if (quoted || (line[end] != separator && (separator != ' ' || line[end] != '\t'))) continue;
    }
    std::string_view cell = trimmed(line.substr(start, end - start));
    if (cell.size() > 1 && cell.starts_with('"') && cell.ends_with('"')) {
      cell = trimmed(cell.substr(1, cell.size() - 2));
    }
    if (!cell.empty() || separator != ' ') cells.push_back(cell);
    start = end + 1;
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

// numpy.savetxt writes integers as 1.000000000000000000e+00, and doubles that are too small for a
// float.
std::optional<uint64_t> parse_cell(std::string_view cell, ScalarType type) {
  if (const std::optional<uint64_t> bits = parse_element(cell, type)) return bits;
  long double number = 0;
  const auto [end, error] = std::from_chars(cell.begin(), cell.end(), number);
  if (error != std::errc{} || end != cell.end()) return std::nullopt;
  if (is_float(type)) {
    return std::abs(number) < 1 ? parse_element(number < 0 ? "-0" : "0", type) : std::nullopt;
  }
  if (number != std::trunc(number) || std::abs(number) >= 0x1p64L) return std::nullopt;
  return parse_element(
      fmt::format("{}{}", number < 0 ? "-" : "", static_cast<uint64_t>(std::abs(number))), type);
}

bool is_column_name(std::string_view cell) {
  const auto first = static_cast<unsigned char>(cell.empty() ? ' ' : cell[0]);
  // Currency signs and the typographic minus start with one of the two bytes left out here.
  const bool is_letter_beyond_ascii = first > 0xC2 && first != 0xE2;
  constexpr auto values = std::to_array<std::string_view>(
      {"NA", "N/A", "NULL", "None", "TRUE", "FALSE", "True", "False", "true", "false"});
  return (std::isalpha(first) != 0 || first == '_' || is_letter_beyond_ascii) &&
         !parse_element(cell, ScalarType::f32) && std::ranges::count(values, cell) == 0;
}

class TableParser {
 public:
  TableParser(std::string_view text, ScalarType type, const std::filesystem::path& name)
      : text_(text), name_(name), table_{{.type = type, .shape = {}, .bytes = {}}} {}

  Table parse() {
    if (text_.find('\0') != std::string_view::npos) {
      fail(Status::bad_input,
           "{} is UTF-16 or binary; save it as UTF-8 text, or give raw bytes a name such as .bin",
           name_.string());
    }
    choose_separator();
    for_each_line(text_, [&](size_t number, std::string_view line) {
      line_ = number;
      add_row(line);
    });
    if (rows_ == 0) fail(Status::bad_input, "{} holds no numbers", name_.string());
    if (may_be_fractions_ && columns_ == 2) {
      fail(Status::bad_input,
           "{}: each line could be two numbers, or one with a decimal comma; write decimal points, "
           "as in 1.5 or 1.0,5.0",
           name_.string());
    }
    Array& array = table_.array;
    array.shape = {array.bytes.size() / bytes_of(array.type)};
    if (rows_ > 1 && columns_ > 1) array.shape = {rows_, columns_};
    return std::move(table_);
  }

 private:
  [[noreturn]] void refuse(const std::string& problem) const {
    fail(Status::bad_input, "{}:{}: {}", name_.string(), line_, problem);
  }

  void choose_separator() {
    std::string seen = has_extension(name_, ".tsv") ? "\t" : "";
    bool has_point = false;
    bool is_first = true;
    for_each_line(text_, [&](size_t, std::string_view line) {
      if (trimmed(line).empty()) return;
      if (std::exchange(is_first, false) &&
          is_column_name(trimmed(line).substr(trimmed(line).starts_with('"') ? 1 : 0)))
        return;
      has_point |= line.find('.') != std::string_view::npos;
      for (const char c : {';', '\t', ','}) {
        if (seen.find(c) == std::string::npos && cells_of(line, c).size() > 1) seen += c;
      }
      // A row of one cell may end with the separator too.
      if (const char last = trimmed(line).back(); seen.empty() && (last == ',' || last == ';'))
        seen = last;
    });
    for (const char c : {',', '\t', ';'}) {
      if (seen.find(c) != std::string::npos) separator_ = c;
    }
    // Spreadsheets use semicolons where commas mark fractions.
    decimal_commas_ = separator_ == ';' && !has_point;
    may_be_fractions_ = separator_ == ',' && is_float(table_.array.type);
  }

  void add_row(std::string_view line) {
    const Cells cells = cells_of(line, separator_);
    if (cells.empty()) {
      if (rows_ > 0 && gap_ == 0) gap_ = line_;
      return;
    }
    if (rows_ == 0 && !table_.has_heading) {
      if (cells[0].empty() && cells.size() > 1 && is_column_name(cells[1])) {
        refuse(
            "the first column has no name, so it looks like row numbers; save it with index=False");
      }
      table_.has_heading = std::ranges::all_of(cells, is_column_name);
      if (table_.has_heading) {
        // A name of several words is split where blanks separate.
        heading_columns_ = separator_ == ' ' ? 0 : cells.size();
        return;
      }
    }
    check_shape(cells.size());
    may_be_fractions_ = may_be_fractions_ && cells.size() == 2 && heading_columns_ != 2 &&
                        line.find_first_of(".\" ") == std::string_view::npos &&
                        is_digits(cells[1].substr(0, cells[1].find_first_of("eE"))) &&
                        is_digits(cells[0].substr(cells[0].starts_with('-') ? 1 : 0));
    for (size_t column = 0; column < cells.size(); ++column) add_cell(cells[column], column);
    ++rows_;
  }

  void check_shape(size_t columns) {
    if (gap_ != 0 && columns_ == 1 && !has_extension(name_, ".txt")) {
      line_ = gap_;
      refuse("the cell is empty; fill it in, or delete its row");
    }
    if (rows_ == 0) columns_ = heading_columns_ != 0 ? heading_columns_ : columns;
    if (columns == columns_) return;
    if (separator_ == ' ') {
      columns_ = 0;  // A plain list.
      return;
    }
    refuse(
        fmt::format("this row has {} cells, and the first has {}; look for a title, an empty cell, "
                    "a decimal comma or a "
                    "comma between thousands",
                    columns, columns_));
  }

  void add_cell(std::string_view cell, size_t column) {
    const ScalarType type = table_.array.type;
    if (cell.empty()) refuse(fmt::format("cell {} is empty", column + 1));
    const bool is_thousands = separator_ == ',' && column > 0 && cell.starts_with('0') &&
                              is_digits(cell.substr(0, 3)) && cell.size() >= 3;
    std::string number(cell);
    if (decimal_commas_) std::ranges::replace(number, ',', '.');
    if (is_thousands || number.find(',') != std::string::npos) {
      refuse(fmt::format(
          "the comma {} {:?} could mark thousands or a fraction; write numbers such as 1024.5",
          is_thousands ? "before" : "in", cell.substr(0, 40)));
    }
    const std::optional<uint64_t> bits = parse_cell(number, type);
    if (!bits) refuse(fmt::format("{:?} is not {}", cell.substr(0, 40), describe_element(type)));
    append_element(table_.array.bytes, *bits, type);
  }

  std::string_view text_;
  const std::filesystem::path& name_;
  Table table_;
  char separator_ = ' ';
  bool decimal_commas_ = false;
  bool may_be_fractions_ = false;  // Every row so far looks like 12,5.
  size_t line_ = 0;
  size_t gap_ = 0;  // The first empty line after a row.
  size_t rows_ = 0;
  size_t columns_ = 0;
  size_t heading_columns_ = 0;
};

std::string_view without_mark(std::string_view text) {
  return text.substr(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
}

}  // namespace

bool is_table_name(const std::filesystem::path& name) {
  return has_extension(name, ".csv") || has_extension(name, ".tsv") || has_extension(name, ".txt");
}

bool is_printable(std::string_view bytes) {
  return !bytes.empty() && std::ranges::all_of(without_mark(bytes), [](char c) {
    return (c >= ' ' && c <= '~') || c == '\t' || c == '\n' || c == '\r';
  });
}

Table parse_table(std::string_view text, ScalarType type, const std::filesystem::path& name) {
  return TableParser(without_mark(text), type, name).parse();
}

std::string to_table(const Array& array, const std::filesystem::path& name) {
  const char separator = has_extension(name, ".csv")   ? ','
                         : has_extension(name, ".tsv") ? '\t'
                                                       : ' ';
  const size_t columns = array.shape.size() > 1 ? array.shape.back() : 1;
  const size_t width = bytes_of(array.type);
  std::string text;
  for (size_t i = 0; i * width < array.bytes.size(); ++i) {
    const std::string number =
        format_element(std::span(array.bytes).subspan(i * width), array.type);
    text += number;
    // With a point, a row of two floats cannot be taken for one with a decimal comma.
    const bool looks_whole = number.find_first_not_of("-0123456789") == std::string::npos;
    if (is_float(array.type) && looks_whole && columns == 2) text += ".0";
    text += (i + 1) % columns == 0 ? '\n' : separator;
  }
  return text;
}

}  // namespace heddle
