// Text made from the tables that also shape the hardware, so that it cannot disagree with them.
#pragma once

#include <string>
#include <string_view>

#include "gen/config/plugins.h"

namespace heddle {

// heddle_regs.h: all that a C program needs to drive the core. No configuration changes it.
std::string c_header(const Config& config);

// The Markdown page with fresh text between each `<!-- table: NAME -->` and the next
// `<!-- end -->`.
std::string refresh_tables(std::string_view page);

}  // namespace heddle
