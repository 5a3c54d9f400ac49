#include "compiler/hsail/lexer.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <utility>

#include "compiler/hsail/mnemonic.h"
#include "support/bits.h"
#include "support/error.h"
#include "support/half.h"

namespace heddle::hsail {
namespace {

bool is_one_of(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }
bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
bool continues_name(char c) { return is_letter(c) || is_digit(c) || c == '.'; }

bool has_prefix(std::string_view number, std::string_view letters) {
  return number.size() > 2 && number[0] == '0' && is_one_of(number[1], letters);
}

bool spells_float(std::string_view number) {
  if (has_prefix(number, "fFdDhH")) return true;
  return number.find_first_of(has_prefix(number, "xX") ? ".pP" : ".eE") != std::string_view::npos;
}

// Whether all of `text` is a number that fits.
template <typename Number, typename Format>
bool read_number(std::string_view text, Number& number, Format format) {
  const auto [stop, problem] = std::from_chars(text.begin(), text.end(), number, format);
  return problem == std::errc() && stop == text.end();
}

// Reads the escape whose backslash has been removed from `rest`.
char take_escape(std::string_view& rest) {
  const bool hexadecimal = rest.front() == 'x';
  const std::string_view digits = hexadecimal ? rest.substr(1, 2) : rest.substr(0, 3);
  unsigned code = 0;
  const auto [stop, problem] =
      std::from_chars(digits.data(), digits.data() + digits.size(), code, hexadecimal ? 16 : 8);
  if (problem == std::errc()) {
    rest.remove_prefix(static_cast<size_t>(stop - rest.data()));
    return static_cast<char>(code);
  }
  const char letter = rest.front();
  rest.remove_prefix(1);
  const size_t control = std::string_view("abtnvfr").find(letter);
  return control == std::string_view::npos ? letter : static_cast<char>('\a' + control);
}

}  // namespace

Lexer::Lexer(std::string_view text, std::string source_name)
    : text_(text), source_name_(std::move(source_name)) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    error("the file is UTF-16; save it as UTF-8");
  }
  if (text.starts_with("\xEF\xBB\xBF")) next_ = 3;
  scan();
}

void Lexer::error(std::string_view message) const {
  fail(Status::bad_input, "{}:{}: {}", source_name_, token_.line, message);
}

void Lexer::expected(std::string_view what) const {
  if (token_.kind == Token::Kind::end) error(fmt::format("expected {} before the end", what));
  error(fmt::format("expected {}, not '{}'", what, token_.text.substr(0, 60)));
}

char Lexer::ahead(size_t distance) const {
  return next_ + distance < text_.size() ? text_[next_ + distance] : '\0';
}

void Lexer::skip_blanks() {
  while (true) {
    size_t stop = next_ + 1;
    if (ahead() == '/' && ahead(1) == '/') {
      stop = std::min(text_.find_first_of("\r\n", next_), text_.size());
    } else if (ahead() == '/' && ahead(1) == '*') {
      stop = text_.find("*/", next_ + 2);
      token_.line = line_;
      if (stop == std::string_view::npos) error("this comment is never closed");
      stop += 2;
    } else if (!is_one_of(ahead(), " \t\r\n\v\f")) {
      return;
    }
    for (; next_ < stop; ++next_) line_ += ahead() == '\n' ? 1 : 0;
  }
}

// A mnemonic includes the parentheses of its modifiers: ld_global_align(4)_u32.
void Lexer::scan_word() {
  const size_t start = next_;
  while (true) {
    while (continues_name(ahead())) ++next_;
    const std::string_view word = text_.substr(start, next_ - start);
    const bool takes_value =
        word.ends_with("_align") || word.ends_with("_width") || word.ends_with("_equiv");
    if (!takes_value || ahead() != '(') return;
    ++next_;
    while (continues_name(ahead()) || ahead() == ' ') ++next_;
    if (ahead() != ')') error("expected ')' after the modifier's value");
    ++next_;
  }
}

void Lexer::scan_number() {
  const std::string_view exponent = has_prefix(text_.substr(next_), "xXfFdDhH") ? "pP" : "eE";
  while (continues_name(ahead())) {
    next_ += is_one_of(ahead(), exponent) && is_one_of(ahead(1), "+-") ? 2 : 1;
  }
}

void Lexer::scan_string() {
  for (++next_; ahead() != '"'; ++next_) {
    if (ahead() == '\\') ++next_;
    if (next_ >= text_.size() || ahead() == '\n') error("this string is never closed");
  }
  ++next_;
}

void Lexer::scan() {
  skip_blanks();
  const size_t start = next_;
  const char first = ahead();
  token_.line = line_;
  if (next_ == text_.size()) {
    token_.kind = Token::Kind::end;
  } else if (is_letter(first)) {
    token_.kind = Token::Kind::word;
    scan_word();
  } else if (is_one_of(first, "&%@$") && continues_name(ahead(1))) {
    token_.kind = Token::Kind::name;
    ++next_;
    while (continues_name(ahead()) || ahead() == '$') ++next_;
  } else if (is_digit(first) || (first == '.' && is_digit(ahead(1)))) {
    token_.kind = Token::Kind::number;
    scan_number();
  } else if (first == '"') {
    token_.kind = Token::Kind::string;
    scan_string();
  } else if (is_one_of(first, "()[]{},;:=+-")) {
    token_.kind = Token::Kind::punctuation;
    ++next_;
  } else if (first > ' ' && first <= '~') {
    error(fmt::format("stray '{}'", first));
  } else {
    error(fmt::format("stray byte {:#04x}; outside comments and strings HSAIL is ASCII text",
                      static_cast<uint8_t>(first)));
  }
  token_.text = text_.substr(start, next_ - start);
}

bool Lexer::at_integer() const {
  return token_.kind == Token::Kind::number && !spells_float(token_.text);
}

Token Lexer::take() {
  const Token taken = token_;
  scan();
  return taken;
}

bool Lexer::accept(std::string_view text) {
  if (!at(text)) return false;
  scan();
  return true;
}

void Lexer::expect(std::string_view text) {
  if (!accept(text)) expected(fmt::format("'{}'", text));
}

std::string_view Lexer::take_name(char sigil) {
  if (!at_name(sigil)) expected(fmt::format("a name that starts with {}", sigil));
  return take().text;
}

std::string Lexer::take_string() {
  if (token_.kind != Token::Kind::string) expected("a string");
  std::string content;
  while (token_.kind == Token::Kind::string) {
    const std::string_view quoted = take().text;
    for (std::string_view rest = quoted.substr(1, quoted.size() - 2); !rest.empty();) {
      const char next = rest.front();
      rest.remove_prefix(1);
      content += next == '\\' ? take_escape(rest) : next;
    }
  }
  return content;
}

uint64_t Lexer::take_integer() {
  const std::string_view text = token_.text;
  if (!at_integer()) expected("an integer");
  uint64_t value = 0;
  const bool fits = has_prefix(text, "xX") ? read_number(text.substr(2), value, 16)
                                           : read_number(text, value, text[0] == '0' ? 8 : 10);
  if (!fits) expected("an integer of at most 64 bits");
  scan();
  return value;
}

uint64_t Lexer::take_float(uint32_t width) {
  std::string_view text = token_.text;
  const std::string_view letters = width == 16 ? "hH" : width == 32 ? "fF" : "dD";
  const auto read = [&](auto value) {
    const bool valid = has_prefix(text, "xX")
                           ? read_number(text.substr(2), value, std::chars_format::hex)
                           : read_number(text, value, std::chars_format::general);
    return valid ? std::optional(value) : std::nullopt;
  };
  std::optional<uint64_t> bits;
  if (has_prefix(text, letters)) {
    uint64_t stated = 0;
    if (text.size() == 2 + width / 4 && read_number(text.substr(2), stated, 16)) bits = stated;
  } else if (spells_float(text) && (width == 64 || is_one_of(text.back(), letters))) {
    if (is_one_of(text.back(), letters)) text.remove_suffix(1);
    if (width == 32) {
      if (const auto value = read(0.0F)) bits = std::bit_cast<uint32_t>(*value);
    } else if (const auto value = read(0.0)) {
      bits = width == 16 ? to_half(*value) : std::bit_cast<uint64_t>(*value);
    }
  }
  if (!bits) {
    expected(fmt::format("an f{} constant within range, such as {}", width,
                         width == 16   ? "1.5h or 0H3e00"
                         : width == 32 ? "1.5f or 0F3fc00000"
                                       : "1.5 or 0D3ff8000000000000"));
  }
  scan();
  return *bits;
}

uint64_t Lexer::take_literal(Type type) {
  const bool negative = accept("-");
  if (!negative) accept("+");
  if (token_.kind != Token::Kind::number) expected("a constant");
  const bool takes_float = type >= Type::b16 && type <= Type::b64 && spells_float(token_.text);
  if (is_float(type) || takes_float) {
    return take_float(bits_of(type)) ^ (negative ? uint64_t{1} << (bits_of(type) - 1) : 0);
  }
  const uint64_t magnitude = take_integer();
  if (type == Type::b1) return magnitude != 0 ? 1 : 0;
  return (negative ? -magnitude : magnitude) & low_bits(static_cast<int>(bits_of(type)));
}

uint64_t Lexer::take_constant(Type type) {
  if (type == Type::b128) error("Heddle does not support b128 constants (packed types)");
  if (type == Type::u32x2 && accept("u32x2")) {
    expect("(");
    const uint64_t high = take_constant(Type::u32);
    expect(",");
    const uint64_t low = take_constant(Type::u32);
    expect(")");
    return high << 32 | low;
  }
  if (const auto feature = unsupported_type_feature(token_.text); !feature.empty()) {
    error(fmt::format("Heddle does not support {} (the constant {})", feature, token_.text));
  }
  const std::optional<Type> stated = named<Type>(type_names, token_.text);
  if (!stated) return take_literal(type);
  if (bits_of(*stated) != bits_of(type)) {
    expected(fmt::format("a {} constant", name_of(type)));
  }
  scan();
  expect("(");
  const uint64_t bits = take_literal(*stated);
  expect(")");
  return bits;
}

}  // namespace heddle::hsail
