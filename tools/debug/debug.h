// `heddle debug`. Each returns the exit status.
#pragma once

#include "tools/debug/run.h"

namespace heddle::debug {

// Reads commands from stdin, which may be a terminal.
int debug_by_commands(const Subject& subject);
// Speaks the Debug Adapter Protocol on stdin and stdout. A launch gives the words after `debug`.
int debug_by_protocol(const std::function<Subject(const std::vector<std::string>&)>& subject_of);

}  // namespace heddle::debug
