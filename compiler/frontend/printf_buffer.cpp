#include "compiler/frontend/printf_buffer.h"

#include <array>
#include <bit>
#include <charconv>
#include <cstdio>
#include <cstring>
#include <deque>
#include <vector>

#include "compiler/frontend/printf_format.h"
#include "support/bits.h"
#include "support/half.h"

namespace heddle {
namespace {

constexpr int max_field_width = 4095;  // What C promises that one conversion can produce.

struct Item {
  PrintfItem kind;
  std::string_view bytes;
};
using Items = std::deque<Item>;

uint64_t number_in(std::string_view bytes) {
  uint64_t number = 0;
  bytes.copy(reinterpret_cast<char*>(&number), sizeof number);
  return number;
}

// Empty if the record is incomplete.
Items items_of(std::string_view record) {
  Items items;
  while (record.size() >= 4) {
    const uint64_t word = number_in(record.substr(0, 4));
    const auto kind = static_cast<PrintfItem>(word & 0xFF);
    const size_t padded = 4 + round_up<size_t>(word >> 8, 4);
    if (kind < PrintfItem::integer8 || kind > PrintfItem::float16 || padded > record.size()) {
      return {};
    }
    items.push_back({kind, record.substr(4, word >> 8)});
    record.remove_prefix(padded);
  }
  return items;
}

// A string's payload is its address, and then its characters.
std::string text_of(const Item& item) {
  return std::string(item.bytes.substr(std::min<size_t>(4, item.bytes.size())));
}

size_t element_bytes(PrintfItem kind) {
  constexpr std::array<size_t, 8> bytes{1, 2, 4, 8, 4, 4, 8, 2};
  return bytes.at(static_cast<size_t>(kind) - 1);
}

double float_in(std::string_view bytes) {
  const uint64_t bits = number_in(bytes);
  if (bytes.size() == 2) return from_half(static_cast<uint16_t>(bits));
  return bytes.size() == 4 ? std::bit_cast<float>(static_cast<uint32_t>(bits))
                           : std::bit_cast<double>(bits);
}

// One conversion, with its arguments at the front of `items`.
class Converter {
 public:
  Converter(const PrintfConversion& conversion, Items& items)
      : conversion_(conversion), items_(items) {}

  // Nothing where the conversion is unknown, or its argument is missing or of another kind.
  std::optional<std::string> convert() {
    const char letter = conversion_.letter;
    if (letter == '%') return "%";
    const bool wants_float = std::string_view("aAeEfFgG").find(letter) != std::string_view::npos;
    if (!wants_float && std::string_view("diouxXcsp").find(letter) == std::string_view::npos) {
      return std::nullopt;
    }
    width_ = field(conversion_.width);
    if (conversion_.precision) precision_ = field(*conversion_.precision);
    if (items_.empty()) return std::nullopt;
    const Item item = take();
    if (wants_float != (item.kind >= PrintfItem::float32 && item.kind != PrintfItem::string))
      return std::nullopt;
    if (letter == 's') {
      if (item.kind != PrintfItem::string) return std::nullopt;
      return in_c("s", text_of(item).c_str());
    }
    const size_t step = element_bytes(item.kind);
    const size_t end = item.kind == PrintfItem::string ? step : item.bytes.size();
    std::string text;
    for (size_t at = 0; at < end; at += step) {
      text += (at == 0 ? "" : ",") + element(item.bytes.substr(at, step), wants_float);
    }
    return text;
  }

 private:
  Item take() {
    const Item item = items_.front();
    items_.pop_front();
    return item;
  }

  int field(std::string_view text) {
    int number = text.empty() ? 0 : max_field_width;
    if (!text.starts_with('*')) {
      std::from_chars(text.data(), text.data() + text.size(), number);
    } else if (!items_.empty()) {
      number = static_cast<int>(number_in(take().bytes));
    }
    return std::clamp(number, -max_field_width, max_field_width);
  }

  [[nodiscard]] std::string element(std::string_view bytes, bool is_float) const {
    const std::string letter(1, conversion_.letter);
    if (is_float) return in_c(letter, float_in(bytes));
    if (letter == "c") return in_c(letter, static_cast<int>(number_in(bytes) & 0xFF));
    if (letter == "p") return in_c("llx", number_in(bytes), "#");
    // A scalar char or short arrives as an int.
    if (conversion_.length == "hh") bytes = bytes.substr(0, 1);
    if (conversion_.length == "h") bytes = bytes.substr(0, 2);
    if (letter != "d" && letter != "i") return in_c("ll" + letter, number_in(bytes));
    const size_t unused = (64 - 8 * bytes.size()) % 64;
    return in_c("lld", static_cast<int64_t>(number_in(bytes) << unused) >> unused);
  }

  template <typename T>
  [[nodiscard]] std::string in_c(const std::string& ending, T value, const char* flag = "") const {
    const std::string format = "%" + std::string(conversion_.flags) + flag + "*.*" + ending;
    const int size = std::snprintf(nullptr, 0, format.c_str(), width_, precision_, value);
    std::string text(static_cast<size_t>(std::max(size, 0)), '\0');
    std::snprintf(text.data(), text.size() + 1, format.c_str(), width_, precision_, value);
    return text;
  }

  const PrintfConversion& conversion_;
  Items& items_;
  int width_ = 0;
  int precision_ = -1;  // None, to C.
};

// A conversion that cannot be made is printed as it stands.
std::string format_call(Items items) {
  const std::string format = text_of(items.front());
  items.pop_front();
  std::string text;
  size_t done = 0;
  while (const auto conversion = next_conversion(format, done)) {
    const std::string spelling =
        format.substr(conversion->start, conversion->end - conversion->start);
    text += format.substr(done, conversion->start - done);
    text += Converter(*conversion, items).convert().value_or(spelling);
    done = conversion->end;
  }
  return text + format.substr(done);
}

}  // namespace

std::string format_printf_records(std::span<const uint8_t> records) {
  std::string_view rest(reinterpret_cast<const char*>(records.data()), records.size());
  std::string text;
  while (true) {
    const uint64_t size = number_in(rest.substr(0, 4));
    if (size < 4 || size > rest.size()) return text;
    const Items items = items_of(rest.substr(4, size - 4));
    if (items.empty()) return text;
    text += format_call(items);
    rest.remove_prefix(size);
  }
}

}  // namespace heddle
