#include "gen/config/load.h"

#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <sstream>

#include "gen/config/keys.h"
#include "gen/config/plugins.h"
#include "support/error.h"
#include "support/files.h"
#include "support/inputs.h"
#include "support/spelling.h"

namespace heddle {
namespace {

const Key& find_key(const Config& config, std::string_view name, const std::string& origin) {
  // A key in the wrong section is as near as one with a letter wrong.
  const std::string_view leaf = name.substr(name.rfind('.') + 1);
  const auto distance = [&](const Key& key) {
    const size_t whole = edit_distance(name, key.name);
    // Without a section to go by, the first of equals wins.
    return std::pair(std::min(whole, 1 + 2 * edit_distance(leaf, key.leaf())),
                     leaf == name ? 0 : whole);
  };
  const Key& nearest = *std::ranges::min_element(config_keys(config), {}, distance);
  if (nearest.name == name) return nearest;
  if (leaf == "preset" || leaf == "version" || leaf == "plugins") {
    fail(Status::bad_input, "{}: {} belongs at the top of a file, before any [section]{}", origin,
         leaf,
         leaf == "preset"    ? "; on the command line, use -c"
         : leaf == "plugins" ? "; on the command line, use --plugin"
                             : "");
  }
  fail(Status::bad_input, "{}: unknown key {}; the nearest is {}", origin, name, nearest.name);
}

std::string spelling(const toml::node& node) {
  std::ostringstream text;
  text << toml::toml_formatter(node, toml::format_flags::allow_unicode_strings);
  return text.str();
}

// One KEY = VALUE, and where the user wrote it.
struct Setting {
  const Key& key;
  const toml::node& value;
  std::string origin;

  [[noreturn]] void refuse(const std::string& advice = {}) const {
    fail(Status::bad_input, "{}: {} = {}, but it must be {}{}", origin, key.name, spelling(value),
         key.allowed(), advice);
  }

  [[nodiscard]] std::string name_in(const toml::node& node) const {
    if (!node.is_string()) refuse();
    const std::string& name = node.as_string()->get();
    const std::string_view nearest = std::ranges::min(
        key.range.names, {}, [&](std::string_view legal) { return edit_distance(name, legal); });
    if (nearest != name) refuse(fmt::format("; the nearest to \"{}\" is \"{}\"", name, nearest));
    return name;
  }

  void store(int* member) const {
    if (!value.is_integer()) refuse();
    const int64_t number = value.as_integer()->get();
    *member = key.range.nearest(number);
    if (*member != number) refuse(fmt::format("; the nearest is {}", *member));
  }

  void store(bool* member) const {
    if (!value.is_boolean()) refuse();
    *member = value.as_boolean()->get();
  }

  void store(std::string* member) const { *member = name_in(value); }

  void store(Names* member) const {
    if (!value.is_array()) refuse();
    member->clear();
    for (const toml::node& item : *value.as_array()) {
      const std::string name = name_in(item);
      if (std::ranges::count(*member, name) > 0) refuse(fmt::format(", with \"{}\" once", name));
      member->push_back(name);
    }
    if (member->empty()) refuse(", with at least one");
  }
};

// A command line's value, as the key `value` of a table. The shell eats quotes, so names need none
// and a list needs no brackets.
toml::table parse_override(const Key& key, std::string text) {
  if (key.range.names.empty()) {
    try {
      toml::table table = toml::parse("value = " + text);
      if (table.size() == 1) return table;
    } catch (const toml::parse_error&) {  // NOLINT(bugprone-empty-catch): refused as a string.
    }
    return toml::table{{"value", text}};
  }
  std::erase_if(text,
                [](char c) { return std::string_view("[]\"' ").find(c) != std::string::npos; });
  if (std::holds_alternative<std::string>(key.value({}))) return toml::table{{"value", text}};
  toml::array names;
  std::istringstream items(text);
  for (std::string item; std::getline(items, item, ',');) names.push_back(item);
  return toml::table{{"value", names}};
}

toml::table parse_file(const std::string& path) {
  try {
    note_input(path);
    return toml::parse(read_file(path, max_config_bytes), path);
  } catch (const toml::parse_error& error) {
    fail(Status::bad_input, "{}:{}: {} (a configuration is TOML, saved as UTF-8)", path,
         error.source().begin.line, error.description());
  }
}

std::string origin_of(const toml::node& node) {
  return fmt::format("{}:{}", *node.source().path, node.source().begin.line);
}

Names plugins_in(const toml::table& file) {
  const toml::node* list = file.get("plugins");
  if (list == nullptr) return {};
  const toml::array* items = list->as_array();
  if (items == nullptr || (!items->empty() && !items->is_homogeneous(toml::node_type::string))) {
    fail(Status::bad_input, "{}: write plugins = [\"FILE.cpp\", …]", origin_of(*list));
  }
  Names files;
  const std::filesystem::path folder = std::filesystem::path(*list->source().path).parent_path();
  for (const toml::node& item : *items) files.push_back(folder / item.as_string()->get());
  return files;
}

class Loader {
 public:
  explicit Loader(const Names& plugins) : further_plugins_(plugins) {}

  void start_from(const std::string& source) {
    if (std::ranges::count(preset_names, source) > 0) {
      config_ = preset(source);
      add_plugins({});
    } else if (std::error_code ignored; std::filesystem::exists(source, ignored)) {
      read(parse_file(source));
    } else {
      fail(Status::bad_input, "{} is neither a file nor a preset ({})", source,
           fmt::join(preset_names, ", "));
    }
  }

  void override_key(const std::string& assignment) {
    const std::string origin = "--set " + assignment;
    const size_t equals = assignment.find('=');
    if (equals == std::string::npos) {
      fail(Status::bad_input, "{}: write KEY=VALUE, as in core.lanes=16", origin);
    }
    std::string name = assignment.substr(0, equals);
    std::erase(name, ' ');
    const Key& key = find_key(config_, name, origin);
    const toml::table parsed = parse_override(key, assignment.substr(equals + 1));
    apply({key, *parsed.get("value"), origin});
  }

  Config finish() {
    settle_policy();
    check_registers();
    check_l1();
    check_l2();
    check_bus();
    check_dram();
    return config_;
  }

 private:
  void apply(const Setting& setting) {
    std::visit([&](auto* member) { setting.store(member); }, setting.key.member(config_));
    origins_[setting.key.name] = setting.origin;
  }

  void read(toml::table file) {
    if (const toml::node* version = file.get("version");
        version != nullptr && version->value_exact<int64_t>() != config_version) {
      fail(Status::bad_input, "{}: version = {}, but this Heddle reads only version = {}",
           origin_of(*version), spelling(*version), config_version);
    }
    if (const toml::node* name = file.get("preset")) {
      const Key key{"preset",
                    [](Config& config) -> ConfigMember { return &config.preset; },
                    {.names = {preset_names.begin(), preset_names.end()}},
                    ""};
      config_ = preset(Setting{key, *name, origin_of(*name)}.name_in(*name));
    }
    add_plugins(plugins_in(file));
    for (const char* name : {"version", "preset", "plugins"}) file.erase(name);
    for (const auto& [name, node] : file) {
      if (node.is_table()) {
        for (const auto& [leaf, value] : *node.as_table()) {
          read_key(fmt::format("{}.{}", name.str(), leaf.str()), value);
        }
      } else if (node.is_array_of_tables()) {
        fail(Status::bad_input, "{0}: write [{1}], not [[{1}]]", origin_of(node), name.str());
      } else {
        read_key(name.str(), node);
      }
    }
  }

  // Before any key, since they may add some.
  void add_plugins(Names files) {
    files.insert(files.end(), further_plugins_.begin(), further_plugins_.end());
    for (const std::string& file : files) {
      std::string name = load_plugin(file);
      if (std::ranges::count(config_.plugins, name) == 0)
        config_.plugins.push_back(std::move(name));
    }
  }

  void read_key(std::string_view name, const toml::node& value) {
    const std::string origin = origin_of(value);
    apply({find_key(config_, name, origin), value, origin});
  }

  // A policy that the user names is built in. One that only the preset names gives way to the list.
  void settle_policy() {
    Config::Scheduler& scheduler = config_.scheduler;
    if (std::ranges::count(scheduler.policies, scheduler.policy) > 0) return;
    if (origins_.contains("scheduler.policy")) {
      scheduler.policies.push_back(scheduler.policy);
    } else {
      scheduler.policy = scheduler.policies.front();
    }
  }

  // The places where the user set any of `keys`.
  [[nodiscard]] std::string origins(std::initializer_list<std::string_view> keys) const {
    std::vector<std::string> places;
    for (const std::string_view key : keys) {
      if (origins_.contains(key)) places.push_back(origins_.at(key));
    }
    return fmt::format("{}", fmt::join(places, ", "));
  }

  void check_registers() const {
    const int least = 16 * config_.core.lanes * config_.core.schedulers;
    if (config_.registers.count >= least) return;
    fail(Status::bad_input,
         "{}: registers.count = {}, but it must be at least 16 × core.lanes ({}) × "
         "core.schedulers ({}); the nearest is {}",
         origins({"registers.count", "core.lanes", "core.schedulers"}), config_.registers.count,
         config_.core.lanes, config_.core.schedulers, least);
  }

  void check_l1() const {
    const Config::L1& l1 = config_.l1;
    const int most = find_key(config_, "l1.size", {}).range.most;
    int nearest = l1.ways * l1.line;
    while (2 * nearest <= most && 2 * nearest - l1.size <= l1.size - nearest) nearest *= 2;
    if (nearest == l1.size) return;
    fail(Status::bad_input,
         "{}: l1.size = {}, but it must be l1.ways ({}) × l1.line ({}) times a power of two; the "
         "nearest is {}",
         origins({"l1.size", "l1.ways", "l1.line"}), l1.size, l1.ways, l1.line, nearest);
  }

  void check_l2() const {
    const Config::L2& l2 = config_.l2;
    const int masters = config_.axi.masters;
    if (!l2.enabled && masters > 1) {
      fail(Status::bad_input, "{}: axi.masters = {}, but without l2.enabled it must be 1",
           origins({"axi.masters", "l2.enabled"}), masters);
    }
    if (!l2.enabled) return;
    if (l2.banks % masters != 0) {
      fail(Status::bad_input, "{}: l2.banks = {}, but it must be a multiple of axi.masters ({})",
           origins({"l2.banks", "axi.masters"}), l2.banks, masters);
    }
    const int set_bytes = l2.banks * l2.ways * config_.l1.line;
    const int nearest =
        set_bytes *
        static_cast<int>(std::bit_floor(static_cast<unsigned>(std::max(1, config_.l2_sets()))));
    if (l2.size == nearest) return;
    fail(Status::bad_input,
         "{}: l2.size = {}, but it must be l2.banks ({}) × l2.ways ({}) × l1.line ({}) times a "
         "power of two, such as {}",
         origins({"l2.size", "l2.banks", "l2.ways", "l1.line"}), l2.size, l2.banks, l2.ways,
         config_.l1.line, nearest);
  }

  void check_bus() const {
    const int most = config_.l1.line * 8;
    if (config_.axi.data_width <= most) return;
    fail(Status::bad_input,
         "{}: axi.data_width = {}, but it must be at most l1.line ({}) × 8; the nearest is {}",
         origins({"axi.data_width", "l1.line"}), config_.axi.data_width, config_.l1.line, most);
  }

  void check_dram() const {
    const DramConfig dram = config_.dram.resolved();
    const auto require = [&](bool holds, std::string_view key, int value, std::string_view other,
                             const std::string& rule) {
      if (!holds)
        fail(Status::bad_input, "{}: {} = {}, but it must be {}",
             origins({key, other, "dram.standard"}), key, value, rule);
    };
    require(dram.banks % dram.bank_groups == 0, "dram.banks", dram.banks, "dram.bank_groups",
            fmt::format("a multiple of dram.bank_groups ({})", dram.bank_groups));
    require(dram.row_bytes % dram.interleave == 0, "dram.row_bytes", dram.row_bytes,
            "dram.interleave", fmt::format("a multiple of dram.interleave ({})", dram.interleave));
    const int least =
        2 * (dram.t_rfc + dram.t_ras + dram.t_rp + dram.t_rcd + dram.t_wl + dram.t_wr + dram.t_faw);
    require(dram.t_refi >= least, "dram.t_refi", dram.t_refi, "dram.t_rfc",
            fmt::format("at least {}, to leave time between refreshes", least));
  }

  const Names& further_plugins_;
  Config config_;
  std::map<std::string_view, std::string> origins_;
};

}  // namespace

Config load_config(const std::string& source, const std::vector<std::string>& overrides,
                   const Names& plugins) {
  Loader loader(plugins);
  loader.start_from(source);
  for (const std::string& assignment : overrides) loader.override_key(assignment);
  return loader.finish();
}

std::string config_warning(const Config& config) {
  const int bus = config.axi.data_width / 4;
  if (config.has_dram() || config.memory.bytes_per_cycle <= bus) return "";
  return fmt::format(
      "memory.bytes_per_cycle = {} is more than the bus carries: with axi.data_width = {}, memory "
      "moves at most {} bytes a cycle, {} each way",
      config.memory.bytes_per_cycle, config.axi.data_width, bus, bus / 2);
}

}  // namespace heddle
