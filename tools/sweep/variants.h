// From a sweep file's grids to configurations that are known to work.
#pragma once

#include "tools/sweep/sweep_file.h"

namespace heddle::sweep {

inline constexpr size_t max_points = 10'000;

// Fills in the sweep's baseline, variants and grids, and returns the Config of each variant, by
// name. `overrides` are those of --set, which come after the file's [base] and before its grids.
std::map<std::string, Config> expand_grids(const SweepFile& file, const Words& overrides,
                                           Sweep& sweep);

}  // namespace heddle::sweep
