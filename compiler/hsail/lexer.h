// Cuts HSAIL text into tokens, and reads the constants among them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "compiler/hsail/types.h"

namespace heddle::hsail {

struct Token {
  // A word is a keyword or a mnemonic. A name starts with &, %, @ or $.
  enum class Kind : uint8_t { end, word, name, number, string, punctuation };

  Kind kind = Kind::end;
  std::string_view text;
  uint32_t line = 1;
};

class Lexer {
 public:
  Lexer(std::string_view text, std::string source_name);

  [[nodiscard]] const Token& peek() const { return token_; }
  [[nodiscard]] bool at(std::string_view text) const { return token_.text == text; }
  [[nodiscard]] bool at_name(char sigil) const { return token_.text.starts_with(sigil); }
  [[nodiscard]] bool at_integer() const;
  Token take();
  bool accept(std::string_view text);
  void expect(std::string_view text);

  std::string_view take_name(char sigil);
  std::string take_string();
  uint64_t take_integer();
  // A constant of `type`, bare or wrapped as in u32(1), as its bits.
  uint64_t take_constant(Type type);

  // Reports bad input at the next token.
  [[noreturn]] void error(std::string_view message) const;
  [[noreturn]] void expected(std::string_view what) const;

 private:
  void skip_blanks();
  void scan();
  void scan_word();
  void scan_number();
  void scan_string();
  uint64_t take_literal(Type type);
  uint64_t take_float(uint32_t width);
  [[nodiscard]] char ahead(size_t distance = 0) const;

  std::string_view text_;
  std::string source_name_;
  size_t next_ = 0;
  uint32_t line_ = 1;
  Token token_;
};

}  // namespace heddle::hsail
