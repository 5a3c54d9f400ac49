// Legal configurations, drawn from the table of keys.
#pragma once

#include <functional>

#include "gen/config/keys.h"

namespace heddle {

// Sets the key to the value at `position`, from 0 to 1, of its range on a logarithmic scale.
void set_key(Config& config, const Key& key, double position);
// Meets the rules that span several keys, and has the loader confirm it.
Config made_legal(Config config);

Config smallest_config();
Config largest_config();
// A sixth of the keys land on each end. So that it builds in a minute or two, lanes × schedulers is
// at most 64.
Config random_config(uint64_t seed);
// Those three have one core and one queue. This has any, and at most 64 lanes in all.
Config random_shared_config(uint64_t seed);

// The -c and --set that give this configuration.
std::vector<std::string> options_for(const Config& config);

}  // namespace heddle
