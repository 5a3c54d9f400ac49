// The configuration's keys. Loading, printing, statistics and the manual all read this table.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "gen/config/config.h"

namespace heddle {

using Names = std::vector<std::string>;
using KeyValue = std::variant<int, bool, std::string, Names>;
using ConfigMember = std::variant<int*, bool*, std::string*, Names*>;

// The values that a key allows: bounds for a number, `names` for a name or a list of them.
struct Range {
  int least = 0;
  int most = 0;
  int multiple = 1;
  bool power_of_two = false;
  std::vector<std::string_view> names{};

  // The allowed number that is closest to `value`; the greater of two as close.
  [[nodiscard]] int nearest(int64_t value) const;
};

struct Key {
  std::string_view name;  // As in "core.lanes".
  std::function<ConfigMember(Config&)> member;
  Range range;
  std::string_view meaning;

  [[nodiscard]] std::string_view section() const { return name.substr(0, name.find('.')); }
  [[nodiscard]] std::string_view leaf() const { return name.substr(name.find('.') + 1); }
  [[nodiscard]] KeyValue value(Config config) const;
  // The range in words, as in "a power of two from 1 to 64".
  [[nodiscard]] std::string allowed() const;
};

// With those of the configuration's plugins. Keys of one section are adjacent.
std::span<const Key> config_keys(const Config& config);

// The value as TOML spells it.
std::string to_toml(const KeyValue& value);

}  // namespace heddle
