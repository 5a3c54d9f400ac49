// From what the user writes to a Config that is known to work, and back.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "gen/config/config.h"

namespace heddle {

inline constexpr int config_version = 1;
inline constexpr size_t max_config_bytes = 32768;
inline constexpr auto preset_names =
    std::to_array<std::string_view>({"tiny", "small", "fermi", "gtx480"});

Config preset(std::string_view name);

// `source` is a preset's name or a TOML file, and each override is KEY=VALUE. Rules that span
// several keys are checked last, so the order of the overrides does not matter. `plugins` come
// after those that the file names.
Config load_config(const std::string& source, const std::vector<std::string>& overrides = {},
                   const std::vector<std::string>& plugins = {});

// Commented TOML that loads back to the same Config.
std::string to_toml(const Config& config);

// What is legal in the configuration but cannot have its effect; empty if nothing.
std::string config_warning(const Config& config);

}  // namespace heddle
