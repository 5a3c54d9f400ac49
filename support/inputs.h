// The files that a command has read. No output may replace one, and a sweep runs a point again
// when one has changed.
#pragma once

#include <filesystem>
#include <vector>

namespace heddle {

// Names a file to which this process and its children add their inputs, each ended by a zero byte.
inline constexpr const char* input_log_variable = "HEDDLE_INPUT_LOG";

void note_input(const std::filesystem::path& path);

// Those of this process, as they were spelled.
std::vector<std::filesystem::path> noted_inputs();

// The absolute paths in a log, each once.
std::vector<std::filesystem::path> read_input_log(const std::filesystem::path& log);

}  // namespace heddle
