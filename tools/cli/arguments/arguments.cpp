#include "tools/cli/arguments/arguments.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <map>
#include <random>

#include "host/driver/images.h"
#include "support/error.h"
#include "support/files.h"
#include "tools/cli/arguments/image_argument.h"
#include "tools/cli/arguments/npy.h"
#include "tools/cli/arguments/table.h"

namespace heddle {
namespace {

namespace fs = std::filesystem;
using Kind = BoundArgument::Kind;

std::string buffer_forms(std::string_view type) {
  return fmt::format("a file, zeros:{0}:N, iota:{0}:N or random:{0}:N", type);
}

// What the parameter takes, in words.
std::string describe(const Parameter& parameter) {
  if (is_image(parameter)) return describe_image(parameter);
  if (parameter.declaration.type == "sampler_t")
    return "a sampler's flags, as a number such as 0x12";
  const std::string_view type = element_type(parameter.type).name;
  switch (parameter.kind) {
    case ParameterKind::bytes:
      return fmt::format("a struct: a file of {} bytes", parameter.size);
    case ParameterKind::buffer:
      return "a buffer: " + buffer_forms(type);
    case ParameterKind::local:
      return "group memory: local:BYTES";
    case ParameterKind::value_or_address:
      return fmt::format("a {}-bit integer, local:BYTES or a buffer: {}", 8 * parameter.size,
                         buffer_forms("TYPE"));
    default:
      return parameter.count == 1 ? describe_element(parameter.type)
                                  : fmt::format("{} values with commas between, each {}",
                                                parameter.count, describe_element(parameter.type));
  }
}

// Those that take an --arg. An image's layout follows from its file.
std::vector<Parameter> named_parameters(const Kernel& kernel) {
  std::vector<Parameter> named = kernel.parameters;
  std::erase_if(named, [](const Parameter& parameter) {
    return parameter.kind == ParameterKind::hidden || parameter.name.ends_with(".layout");
  });
  return named;
}

std::string list_parameters(const Kernel& kernel) {
  std::string text;
  for (const Parameter& parameter : named_parameters(kernel)) {
    text += fmt::format("\n  {:<12} {}", parameter.name, describe(parameter));
  }
  return fmt::format("{} takes{}", kernel.name, text.empty() ? " no arguments" : ":" + text);
}

bool is_pattern(std::string_view word) {
  return word == "zeros" || word == "iota" || word == "random";
}

// The name seeds `random`, so that two buffers of one launch differ. The C++ standard fixes both
// the seeding and the engine, so every machine gives the same numbers.
Array fill(std::string_view pattern, ScalarType type, uint64_t count, const std::string& name) {
  Array array{type, {count}, {}};
  const size_t size = count * element_type(type).bytes;
  if (pattern == "zeros") {
    array.bytes.resize(size);
    return array;
  }
  std::seed_seq seed(name.begin(), name.end());
  std::mt19937_64 engine(seed);
  const bool iota = pattern == "iota";
  array.bytes.reserve(size);
  for (uint64_t i = 0; i < count; ++i) {
    uint64_t bits = iota ? i : engine();
    if (is_float(type)) {
      // As many random bits as the type holds exactly, so that the number stays below 1.
      const int digits = type == ScalarType::f16 ? 11 : type == ScalarType::f32 ? 24 : 53;
      const auto number = static_cast<double>(iota ? i : bits >> (64 - digits));
      bits = float_element(iota ? number : std::ldexp(number, -digits), type);
    }
    append_element(array.bytes, bits, type);
  }
  return array;
}

// Reads the VALUE of one parameter.
class Binder {
 public:
  Binder(const Parameter& parameter, std::string text, uint64_t free_bytes)
      : parameter_(parameter), text_(std::move(text)), free_bytes_(free_bytes) {}

  [[nodiscard]] BoundArgument bind() const {
    switch (parameter_.kind) {
      case ParameterKind::bytes:
        return structure();
      case ParameterKind::buffer:
        return buffer();
      case ParameterKind::local:
        return local();
      case ParameterKind::value_or_address:
        return number_or_address();
      default:
        return numbers(parameter_.type);
    }
  }

 private:
  [[noreturn]] void mistyped() const {
    fail(Status::bad_input, "{} takes {}", parameter_.name, describe(parameter_));
  }

  [[nodiscard]] BoundArgument numbers(ScalarType type) const {
    const std::vector<std::string_view> parts = split(text_, ',');
    if (parts.size() != parameter_.count) mistyped();
    BoundArgument argument{.name = parameter_.name};
    for (const std::string_view part : parts) {
      const std::optional<uint64_t> bits = parse_element(part, type);
      if (!bits) mistyped();
      append_element(argument.content.bytes, *bits, type);
    }
    return argument;
  }

  [[nodiscard]] BoundArgument local() const {
    const std::vector<std::string_view> parts = split(text_, ':');
    if (parts.size() != 2 || parts[0] != "local") mistyped();
    const uint64_t bytes = parse_element(parts[1], ScalarType::u32).value_or(0);
    if (bytes == 0) fail(Status::bad_input, "BYTES must be an integer from 1 to {}", UINT32_MAX);
    return {
        .name = parameter_.name, .kind = Kind::local, .local_bytes = static_cast<uint32_t>(bytes)};
  }

  [[nodiscard]] BoundArgument number_or_address() const {
    if (text_.starts_with("local:")) return local();
    const ScalarType signed_type = parameter_.size == 8 ? ScalarType::i64 : ScalarType::i32;
    for (const ScalarType type : {parameter_.type, signed_type}) {
      if (parse_element(text_, type)) return numbers(type);
    }
    return buffer();
  }

  [[nodiscard]] BoundArgument structure() const {
    const std::string bytes = read();
    Array content = is_npy() ? parse_npy(bytes, text_) : raw(bytes);
    if (content.bytes.size() != parameter_.size) {
      fail(Status::bad_input, "the file holds {} bytes, but the struct has {}, padding included",
           content.bytes.size(), parameter_.size);
    }
    return {.name = parameter_.name, .content = std::move(content), .file = text_};
  }

  [[nodiscard]] BoundArgument buffer() const {
    const std::vector<std::string_view> parts = split(text_, ':');
    BoundArgument argument{.name = parameter_.name, .kind = Kind::buffer};
    if (is_image(parameter_) && !is_npy()) mistyped();
    if (parts.size() > 1 && is_pattern(parts[0])) {
      argument.content = pattern(parts);
    } else {
      load(argument);
    }
    if (parameter_.kind == ParameterKind::buffer && !is_image(parameter_)) match_type(argument);
    return argument;
  }

  void load(BoundArgument& argument) const {
    const std::string bytes = read();
    argument.file = text_;
    const bool is_typed = parameter_.kind == ParameterKind::buffer;
    if (is_npy()) {
      argument.content = parse_npy(bytes, text_);
      argument.saved_type = argument.content.type;
    } else if (!is_typed || bytes_of(parameter_.type) == 1) {
      load_bytes(argument, bytes);
    } else if (is_table_name(text_)) {
      Table table = parse_table(bytes, parameter_.type, text_);
      if (table.array.bytes.size() > free_bytes_) too_large();
      argument.content = std::move(table.array);
      if (table.has_heading)
        argument.warning = text_ + " starts with a row of names, which is left out";
    } else {
      argument.content = raw_elements(bytes);
    }
  }

  void load_bytes(BoundArgument& argument, const std::string& bytes) const {
    const bool holds_numbers =
        has_extension(text_, ".csv") || has_extension(text_, ".tsv") ||
        (is_printable(bytes) &&
         bytes.find_first_not_of("0123456789+-.eE,; \t\r\n") == std::string::npos);
    if (holds_numbers && parameter_.kind != ParameterKind::buffer) {
      fail(Status::bad_input,
           "the file holds numbers as text, but the kernel does not say which type {} points to; "
           "save them as .npy",
           parameter_.name);
    }
    if (holds_numbers) {
      argument.warning = fmt::format(
          "{} points to bytes or structs, and gets the characters of {}; to pass its numbers, save "
          "them as .npy",
          parameter_.name, text_);
    }
    argument.content = raw(bytes);
    argument.is_raw = true;
  }

  [[nodiscard]] Array pattern(const std::vector<std::string_view>& parts) const {
    const auto* element = std::ranges::find(element_types, parts[1], &ElementType::name);
    const std::optional<uint64_t> count = parse_unsigned(parts.back());
    if (parts.size() != 3 || element == element_types.end() || !count) {
      fail(Status::bad_input,
           "write {}:TYPE:N, where TYPE is u8, u16, u32, u64, i8, i16, i32, i64, f16, f32 or f64 "
           "and N counts "
           "the elements",
           parts[0]);
    }
    if (*count > free_bytes_ / element->bytes) too_large();
    return fill(parts[0], element->type, *count, parameter_.name);
  }

  [[nodiscard]] bool is_npy() const { return has_extension(text_, ".npy"); }

  [[nodiscard]] std::string read() const {
    std::error_code error;
    if (!fs::exists(text_, error)) {
      fail(Status::bad_input, "there is no such file, and {} takes {}", parameter_.name,
           describe(parameter_));
    }
    // numpy.savetxt spends 26 characters on a number.
    const uint64_t limit = free_bytes_ * (is_table_name(text_) ? 16 : 1);
    if (fs::file_size(text_, error) > limit && !error) too_large();
    std::string bytes = read_file(text_, limit);
    if (!is_npy() && bytes.starts_with(npy_magic)) {
      fail(Status::bad_input, "this is a NumPy file, so give it a name that ends in .npy");
    }
    return bytes;
  }

  [[nodiscard]] Array raw(const std::string& bytes) const {
    if (bytes.size() > free_bytes_) too_large();
    return {ScalarType::u8, {bytes.size()}, {bytes.begin(), bytes.end()}};
  }

  [[noreturn]] void too_large() const {
    fail(Status::bad_input,
         "it is larger than the {} bytes of device memory that are left (memory.size_mib, "
         "or a board's RAM)",
         free_bytes_);
  }

  [[nodiscard]] Array raw_elements(const std::string& bytes) const {
    if (has_extension(text_, ".npz")) {
      fail(Status::bad_input, "this is an archive of arrays; save one of them with numpy.save");
    }
    if (is_printable(bytes)) {
      fail(Status::bad_input,
           "the file holds only text, but would be read as raw bytes; for its numbers, give it a "
           "name that ends in .csv, .tsv or .txt, and for its bytes, save them as .npy");
    }
    Array array = raw(bytes);
    const ElementType& wanted = element_type(parameter_.type);
    if (array.bytes.size() % wanted.bytes != 0) {
      fail(Status::bad_input, "the file is read as raw {} elements of {} bytes, but has {} bytes",
           wanted.name, wanted.bytes, array.bytes.size());
    }
    array.type = wanted.type;
    array.shape = {array.bytes.size() / wanted.bytes};
    return array;
  }

  void match_type(BoundArgument& argument) const {
    const ElementType& given = element_type(argument.content.type);
    const ElementType& wanted = element_type(parameter_.type);
    // Halves are often kept as their bits, where a language has no such type.
    if (wanted.type == ScalarType::f16 && given.bytes == 2) return;
    if (given.bytes == wanted.bytes && (given.kind == 'f') == (wanted.kind == 'f')) {
      argument.content.type = wanted.type;
    } else if (wanted.type == ScalarType::u8) {  // A pointer to structs looks the same.
      argument.warning = fmt::format("{} points to bytes or structs, and gets the bytes of {} data",
                                     parameter_.name, given.name);
    } else {
      fail(Status::bad_input, "the elements are {}, but {} points to {}{}", given.name,
           parameter_.name, wanted.name,
           is_npy() ? fmt::format("; save a.astype(\"{}\")", wanted.numpy) : "");
    }
  }

  const Parameter& parameter_;
  std::string text_;
  uint64_t free_bytes_;
};

// Each parameter's VALUE, by name.
std::map<std::string, std::string> match_names(const Kernel& kernel,
                                               const std::vector<std::string>& assignments) {
  std::vector<std::string> missing;
  for (const Parameter& parameter : named_parameters(kernel)) missing.push_back(parameter.name);
  std::map<std::string, std::string> values;
  for (const std::string& assignment : assignments) {
    const auto [name, value] = split_assignment(assignment, "--arg");
    if (!values.emplace(name, value).second) {
      fail(Status::bad_input, "--arg {} is given twice", name);
    }
    if (std::erase(missing, name) == 0) {
      fail(Status::bad_input, "--arg {}: there is no parameter {}", assignment, name);
    }
  }
  if (!missing.empty()) fail(Status::bad_input, "no --arg for {}", fmt::join(missing, ", "));
  return values;
}

}  // namespace

std::vector<BoundArgument> bind_arguments(const Kernel& kernel,
                                          const std::vector<std::string>& assignments,
                                          uint64_t memory_bytes) {
  std::string culprit;
  try {
    const std::map<std::string, std::string> values = match_names(kernel, assignments);
    std::vector<BoundArgument> arguments;
    for (const Parameter& parameter : named_parameters(kernel)) {
      const std::string& text = values.at(parameter.name);
      culprit = fmt::format("--arg {}={}: ", parameter.name, text);
      arguments.push_back(Binder(parameter, text, memory_bytes).bind());
      if (arguments.back().kind == Kind::buffer) {
        memory_bytes -= arguments.back().content.bytes.size();
      }
      if (is_image(parameter)) {
        const Array layout{.shape = {},
                           .bytes = layout_argument(parameter, arguments.back().content)};
        arguments.push_back({.name = parameter.name + ".layout", .content = layout});
      }
    }
    return arguments;
  } catch (const Error& error) {
    fail(error.status(), "{}{}\n{}", culprit, error.what(), list_parameters(kernel));
  }
}

std::string saved_bytes(const BoundArgument& buffer, const std::string& path) {
  Array array = buffer.content;
  array.type = buffer.saved_type.value_or(array.type);
  if (has_extension(path, ".npy")) return to_npy(array);
  // Text that came in as bytes goes out as it is.
  const bool is_text = buffer.is_raw && is_table_name(buffer.file);
  if (is_table_name(path) && !is_text) return to_table(array, path);
  return {array.bytes.begin(), array.bytes.end()};
}

size_t find_buffer(const std::vector<BoundArgument>& arguments, std::string_view name,
                   std::string_view option) {
  std::vector<std::string> buffers;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i].kind != Kind::buffer) continue;
    if (arguments[i].name == name) return i;
    buffers.push_back(arguments[i].name);
  }
  if (buffers.empty()) fail(Status::bad_input, "{} {}: the kernel has no buffers", option, name);
  fail(Status::bad_input, "{} {}: there is no such buffer; the buffers are {}", option, name,
       fmt::join(buffers, ", "));
}

std::pair<std::string, std::string> split_assignment(const std::string& text,
                                                     std::string_view option) {
  const size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos || equals + 1 == text.size()) {
    fail(Status::bad_input, "{} {}: write a parameter's name, = and a value, without spaces",
         option, text);
  }
  return {text.substr(0, equals), text.substr(equals + 1)};
}

std::vector<uint32_t> parse_sizes(std::string_view text, std::string_view option) {
  std::vector<uint32_t> sizes;
  for (const std::string_view part : split(text, ',')) {
    if (!sizes.empty() && part.starts_with('0') && part.size() == 3 && part[1] != 'x') {
      fail(Status::bad_input, "{} {}: a comma separates dimensions, so write thousands without one",
           option, text);
    }
    sizes.push_back(static_cast<uint32_t>(parse_element(part, ScalarType::u32).value_or(0)));
    if (sizes.back() == 0 || sizes.size() > 3) {
      fail(Status::bad_input, "{} {}: write X, X,Y or X,Y,Z, each from 1 to {}", option, text,
           UINT32_MAX);
    }
  }
  return sizes;
}

}  // namespace heddle
