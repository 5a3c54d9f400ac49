// A sweep's results, for people and spreadsheets.
#pragma once

#include "tools/sweep/sweep.h"

namespace heddle::sweep {

// In aligned columns, for a terminal.
std::string speedup_table(const Sweep& sweep);

std::string markdown_summary(const Sweep& sweep);

// A row for each point.
std::string results_csv(const Sweep& sweep);

// SVG texts by file name.
std::map<std::string, std::string> charts(const Sweep& sweep);

}  // namespace heddle::sweep
