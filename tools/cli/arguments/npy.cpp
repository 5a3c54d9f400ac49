#include "tools/cli/arguments/npy.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

#include "support/error.h"

namespace heddle {
namespace {

// A file is the magic, two bytes of version, the header's length, the header and the data.
constexpr size_t length_offset = npy_magic.size() + 2;

// The header is a Python dictionary: {'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), }
class Header {
 public:
  Header(std::string_view text, std::string name) : text_(text), name_(std::move(name)) {
    std::erase(text_, ' ');
    std::ranges::replace(text_, '"', '\'');
  }

  [[nodiscard]] bool big_endian() const { return value("descr").starts_with("'>"); }

  [[nodiscard]] ScalarType type() const {
    if (value("descr").starts_with('[')) {
      fail(Status::bad_input, "{} holds records; pass their bytes, from a.tofile(\"a.bin\")",
           name_);
    }
    std::string_view code = enclosed("descr", '\'', '\'');
    if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
    if (code == "b1") return ScalarType::u8;
    for (const ElementType& element : element_types) {
      if (code == fmt::format("{}{}", element.kind, element.bytes)) return element.type;
    }
    fail(Status::bad_input,
         "{} holds the type {:?}, but kernels have only integers, and floats of up to 64 bits; "
         "save a.astype(\"float32\") or a.view(\"float32\")",
         name_, code);
  }

  [[nodiscard]] bool fortran_order() const {
    const std::string_view text = value("fortran_order");
    if (!text.starts_with("True") && !text.starts_with("False")) damaged("fortran_order");
    return text.starts_with("True");
  }

  [[nodiscard]] std::vector<uint64_t> shape() const {
    std::vector<std::string_view> parts = split(enclosed("shape", '(', ')'), ',');
    if (parts.back().empty()) parts.pop_back();
    if (parts.size() > max_dimensions) damaged("shape");
    std::vector<uint64_t> sizes;
    for (const std::string_view part : parts) {
      const std::optional<uint64_t> size = parse_unsigned(part);
      if (!size) damaged("shape");
      sizes.push_back(*size);
    }
    return sizes;
  }

 private:
  static constexpr size_t max_dimensions = 64;  // NumPy's own limit.

  [[noreturn]] void damaged(std::string_view key) const {
    fail(Status::bad_input, "{} is damaged: its header has no readable '{}'", name_, key);
  }

  // The header from the key's value on.
  [[nodiscard]] std::string_view value(std::string_view key) const {
    const std::string label = fmt::format("'{}':", key);
    const size_t start = text_.find(label);
    if (start == std::string::npos) damaged(key);
    return std::string_view(text_).substr(start + label.size());
  }

  [[nodiscard]] std::string_view enclosed(std::string_view key, char open, char close) const {
    const std::string_view text = value(key);
    const size_t end = text.find(close, 1);
    if (!text.starts_with(open) || end == std::string_view::npos) damaged(key);
    return text.substr(1, end - 1);
  }

  std::string text_;
  std::string name_;
};

// Returns the header's text and leaves the data in `file`.
std::string_view take_header(std::string_view& file, const std::string& name) {
  const auto take = [&](size_t bytes) {
    if (file.size() < bytes) fail(Status::bad_input, "{} ends within its header", name);
    const std::string_view taken = file.substr(0, bytes);
    file.remove_prefix(bytes);
    return taken;
  };
  if (!file.starts_with(npy_magic)) {
    fail(Status::bad_input, "{} is not a .npy file; write it with numpy.save", name);
  }
  const int version = static_cast<uint8_t>(take(length_offset)[npy_magic.size()]);
  if (version < 1 || version > 3) {
    fail(Status::bad_input, "{} is a .npy file of version {}; Heddle reads 1 to 3", name, version);
  }
  const std::string_view length_bytes = take(version == 1 ? 2 : 4);
  uint32_t length = 0;
  std::memcpy(&length, length_bytes.data(), length_bytes.size());
  return take(length);
}

// In Fortran order the first index runs fastest.
void put_in_row_order(Array& array) {
  const size_t width = bytes_of(array.type);
  std::vector<uint8_t> rows(array.bytes.size());
  for (size_t from = 0; from < rows.size() / width; ++from) {
    size_t to = 0;
    size_t rest = from;
    for (const uint64_t size : array.shape) {
      to = to * size + rest % size;
      rest /= size;
    }
    std::memcpy(&rows[to * width], &array.bytes[from * width], width);
  }
  array.bytes = std::move(rows);
}

}  // namespace

Array parse_npy(std::string_view file, const std::string& name) {
  const Header header(take_header(file, name), name);
  Array array{header.type(), header.shape(), {file.begin(), file.end()}};
  const size_t width = element_type(array.type).bytes;
  // A double cannot wrap round, and is exact for any size that fits in memory.
  auto needed = static_cast<double>(width);
  for (const uint64_t size : array.shape) needed *= static_cast<double>(size);
  if (needed != static_cast<double>(file.size())) {
    fail(Status::bad_input, "{} is damaged: its shape needs {} bytes, but it has {}", name, needed,
         file.size());
  }
  if (header.big_endian()) {
    for (size_t i = 0; i < file.size(); i += width) {
      std::ranges::reverse(std::span(array.bytes).subspan(i, width));
    }
  }
  if (header.fortran_order()) put_in_row_order(array);
  return array;
}

std::string to_npy(const Array& array) {
  const ElementType& element = element_type(array.type);
  std::string header =
      fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                  element.bytes == 1 ? '|' : '<', element.kind, element.bytes,
                  fmt::join(array.shape, ", "), array.shape.size() == 1 ? "," : "");
  // The format wants the data at a multiple of 64, after spaces and a newline.
  constexpr size_t start = length_offset + 2;
  header.resize(round_up<size_t>(start + header.size() + 1, 64) - start, ' ');
  header.back() = '\n';

  std::string file(npy_magic);
  file += {1, 0, static_cast<char>(header.size()), static_cast<char>(header.size() >> 8)};
  return file.append(header).append(array.bytes.begin(), array.bytes.end());
}

}  // namespace heddle
