// Every JSON file that a sweep reads or writes. A file that is not as expected is bad input.
#pragma once

#include "tools/sweep/task.h"

namespace heddle::sweep {

std::string to_json(const Task& task);
Task read_task(const std::filesystem::path& path);

std::string to_json(const Checksums& files);
Checksums read_checksums(const std::filesystem::path& path);

std::string to_json(const Outcome& outcome);
Outcome read_outcome(const std::filesystem::path& path);

// Sums the launches in a file that --stats wrote.
Outcome outcome_of_statistics(const std::filesystem::path& path);

// results.json.
std::string to_json(const Sweep& sweep);
Sweep read_results(const std::filesystem::path& path);

}  // namespace heddle::sweep
