// What the debugger shows, as text.
#pragma once

#include "tools/debug/session.h"

namespace heddle::debug {

// Where the focus is, and its line.
std::string show_place(const Session& session, bool with_instruction = false);
std::string show_backtrace(const Item& item);
// Ten lines from `first` on.
std::string show_lines(const Session& session, const Line& first);
std::string show_breakpoint(const Breakpoint& point);
// One value for each lane that has not ended.
std::string show_lanes(const Item& item, const std::string& expression, char format = 0);
// `topic` is what follows `info`.
std::string show_info(Session& session, const std::string& topic);
std::string warp_name(const WarpView& view);

}  // namespace heddle::debug
